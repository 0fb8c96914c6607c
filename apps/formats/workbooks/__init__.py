"""Workbooks: xlsx, xls and ods are read with calamine, and xlsx is written with XlsxWriter."""
