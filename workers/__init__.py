import os

# Torch's threads spin while they wait for each other. With a second model at work on the same cores, that makes a
# preview take half a minute. OpenMP reads this when torch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
