"""`agreement --file`: a real import into a throwaway project, and an account of how the file was read."""
