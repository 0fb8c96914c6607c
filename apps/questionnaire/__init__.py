"""Building and changing a project's questions. It stands above the apps whose answers a change must keep true."""
