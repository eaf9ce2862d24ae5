"""What the server keeps: a database and a folder."""
