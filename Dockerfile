FROM python:3.11-slim AS build

# Which build of PyTorch: cpu, or a CUDA version such as cu130.
ARG TORCH=cpu
# uv, because it picks PyTorch's build by name. pip would bring gigabytes of CUDA libraries to every image.
RUN pip install --no-cache-dir uv==0.13.15 && uv venv /opt/doubleread
ENV VIRTUAL_ENV=/opt/doubleread UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
COPY requirements.txt .
RUN uv pip install --torch-backend "$TORCH" --requirements requirements.txt
COPY . .
RUN uv pip install --no-deps .


FROM python:3.11-slim

RUN useradd --uid 10001 --user-group --create-home doubleread \
    && install -d -m 700 -o doubleread -g doubleread /data
COPY --from=build /opt/doubleread /opt/doubleread
ENV PATH=/opt/doubleread/bin:$PATH DOUBLEREAD_HOME=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /home/doubleread
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["doubleread"]
CMD ["up", "--host", "0.0.0.0"]
