"""The same five sheets in each kind of workbook. ``formatting.xls`` was written with xlwt."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from odf import opendocument, style, table, text
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

import pymetatip as mt

HEADER = ["study", "events_t", "n_t", "events_c", "n_c"]
ROWS = [["Ito", 14, 83, 23, 79], ["Noor", 6, 47, 9, 52], ["Paz", 31, 160, 38, 155]]
SHEETS = dict.fromkeys(["plain", "hidden", "struck", "raised"], [HEADER, *ROWS])
SHEETS["merged"] = [HEADER, ["Oral", 8, 50, 23, 79], ["Nasal", 6, 33], *ROWS[1:]]
COUNTS = [[14, 83], [23, 79], [6, 47], [9, 52], [31, 160], [38, 155]]


def write_xlsx(path):
    book = openpyxl.Workbook()
    for name, rows in SHEETS.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["merged"].merge_cells("D2:D3")
    book["merged"].merge_cells("E2:E3")
    book["hidden"].row_dimensions[3].hidden = True
    book["struck"]["A3"].font = Font(strike=True)
    book["raised"]["B3"] = CellRichText("6", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    book.save(path)


def write_ods(path):
    book = opendocument.OpenDocumentSpreadsheet()
    looks = {"struck": {"textlinethroughstyle": "solid"}, "raised": {"textposition": "super 58%"}}
    for name, look in looks.items():
        found = style.Style(name=name, family="text" if name == "raised" else "table-cell")
        found.addElement(style.TextProperties(**look))
        book.automaticstyles.addElement(found)
    for name, rows in SHEETS.items():
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for r, values in enumerate(rows):
            sheet.addElement(row := table.TableRow())
            if (name, r) == ("hidden", 2):
                row.setAttribute("visibility", "filter")
            for c, value in enumerate(values):
                row.addElement(cell := table.TableCell())
                cell.addElement(paragraph := text.P(text=str(value)))
                if (name, r, c) == ("raised", 2, 1):
                    paragraph.addElement(text.Span(stylename="raised", text="1"))
                elif isinstance(value, int):
                    cell.setAttribute("value", value)
                if (name, r, c) == ("struck", 2, 0):
                    cell.setAttribute("stylename", "struck")
                if (name, r) == ("merged", 1) and c > 2:
                    cell.setAttribute("numberrowsspanned", 2)
            row.addElement(table.TableCell(numbercolumnsrepeated=16_000))
        sheet.addElement(rest := table.TableRow(numberrowsrepeated=1_000_000))
        rest.addElement(table.TableCell(numbercolumnsrepeated=16_000))
    book.save(path)


@pytest.fixture(scope="module", params=["xlsx", "ods", "xls"])
def path(request, tmp_path_factory):
    if request.param == "xls":
        return Path(__file__).with_name("formatting.xls")
    path = tmp_path_factory.mktemp("workbook") / f"formatting.{request.param}"
    (write_xlsx if request.param == "xlsx" else write_ods)(path)
    return path


@pytest.mark.parametrize("sheet", ["plain", "merged"])
def test_a_merged_control_counts_once(path, sheet):
    assert mt.read_arms(f"{path}#{sheet}")[["events", "n"]].to_numpy().tolist() == COUNTS


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("hidden", 'hidden.*3 \\("Noor"\\)'),
        ("struck", 'struck through: 3 \\("Noor"\\)'),
        ("raised", '"Noor", column "events_t": "6¹"'),
    ],
)
def test_formatting_that_changes_the_meaning_is_refused(path, sheet, message):
    with pytest.raises(mt.InputError, match=message):
        mt.read_arms(f"{path}#{sheet}")


def test_merged_study_cells_in_a_long_table(tmp_path):
    long = mt.read_arms(pd.DataFrame(ROWS, columns=HEADER))
    long.set_index(["study", "treatment"]).to_excel(tmp_path / "long.xlsx", merge_cells=True)
    pd.testing.assert_frame_equal(mt.read_arms(tmp_path / "long.xlsx"), long)


@pytest.mark.parametrize("version", [114, 118])
def test_stata_files_with_labelled_values(tmp_path, version):
    long = mt.read_arms(pd.DataFrame(ROWS, columns=HEADER))
    coded = long.astype({"treatment": "category", "events": "float32"})
    coded.to_stata(tmp_path / "long.dta", write_index=False, version=version)
    pd.testing.assert_frame_equal(mt.read_arms(tmp_path / "long.dta"), long)
