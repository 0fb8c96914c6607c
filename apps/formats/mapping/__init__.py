"""A mapping says what each column of a file is, which rows are headers, and whose work the file is.

`choices` is what a person can say. `proposing` fills in the rest from the file, and `rows` applies the result.
"""
