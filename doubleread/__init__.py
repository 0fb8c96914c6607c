def version() -> str:
    from importlib import metadata

    try:
        return metadata.version("doubleread")
    except metadata.PackageNotFoundError:  # a checkout run through manage.py
        return "unknown"
