"""Excel workbooks, read and written as streams.

The libraries each miss something needed here: calamine holds a whole sheet and drops number formats, openpyxl's
streaming mode sees no merged cells and garbles `_x005F_`, and XlsxWriter gives no byte before the last row.
"""
