"""Workbooks as another program writes them."""

import io
import zipfile

import xlsxwriter


def workbook(*rows, change=None, **options):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "default_date_format": "dd/mm/yyyy", **options}) as book:
        sheet = book.add_worksheet("Data")
        for line, row in enumerate(rows):
            sheet.write_row(line, 0, row)
        if change:
            change(book, sheet)
    return content.getvalue()


def rewritten(content, part, edit):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as before, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as after:
        for name in before.namelist():
            after.writestr(name, edit(before.read(name)) if name == part else before.read(name))
    return changed.getvalue()
