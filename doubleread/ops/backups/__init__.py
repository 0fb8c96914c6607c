"""One archive of the database and the stored files, which either kind of database can load."""
