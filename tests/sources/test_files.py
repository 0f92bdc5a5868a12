import datetime
import gzip
import random
import zipfile

import openpyxl
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.sources.files import formats
from pymetatip.sources.loading import load_effects

HEADER = "study,events_t,n_t,events_c,n_c\n"
BODY = "Müller 2003,3,16,4,15\nWang 2020,1,1286,119,4036\nHa 2004,0,61,,\n"
CLEAN = HEADER + BODY
ARMS = [
    ["Müller 2003", "treated", 3, 16],
    ["Müller 2003", "control", 4, 15],
    ["Wang 2020", "treated", 1, 1286],
    ["Wang 2020", "control", 119, 4036],
    ["Ha 2004", "treated", 0, 61],
]
SEMICOLONS = CLEAN.replace(",", ";")
LABELS = ["<b>A & B</b>", "=1+1", "$5_x$", "Köşüş 2005", "王 2020", "NA", "007", 'a, "b"; c']


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


def cells(text):
    rows = [line.split(",") for line in text.splitlines()]
    return [[int(c) if c.isdigit() else c or None for c in row] for row in rows]


SAME = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "case and spaces": " Study , EVENTS T,N T,Events_C ,n.c\n" + BODY.replace(",", " , "),
    "title": "Table 2, masks, all settings, 2020, by study, final\n\n" + CLEAN,
    "export details": "sep=;\nExported;2021-03-02\n" + SEMICOLONS,
    "empty rows": HEADER + ",,,,\n" + BODY.replace("\n", "\n\n"),
    "footnote": CLEAN + "\nSource: Chu 2020\n",
    "NA": CLEAN.replace(",,\n", ",NA,n/a\n"),
    "dashes": CLEAN.replace(",,\n", ",-,–\n"),
    "short row": CLEAN.replace(",,\n", "\n"),
    "thousands commas": CLEAN.replace("1286", '"1,286"'),
    "thousands points": SEMICOLONS.replace("1286", "1.286"),
    "thousands spaces": SEMICOLONS.replace("1286", "1\xa0286"),
    "decimal commas": SEMICOLONS.replace(";16;", ";16,0;"),
    "decimal points among semicolons": SEMICOLONS.replace(";16;", ";16.0;"),
    "totals": CLEAN + "Total,4,1363,123,4051\n",
    "unlabelled totals": CLEAN + ",4,1363,123,4051\n",
    "row names": "," + HEADER + "".join(f"{i},{r}\n" for i, r in enumerate(BODY.splitlines())),
    "spanning headings": "Study,Treatment,,Control,\n,Events,Total,Events,Total\n" + BODY,
    "fractions": "Study,Treatment,Control\nMüller 2003,3/16,4 / 15 (26.7%)\n"
    'Wang 2020,"1/1,286",119/4036\nHa 2004,0/61,n/a\n',
    "fractions under our names": "study,events_t,events_c\nMüller 2003,3/16,4/15\n"
    "Wang 2020,1/1286,119/4036\nHa 2004,0/61,-\n",
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them(saved, name):
    assert mt.read_arms(saved(SAME[name])).to_numpy().tolist() == ARMS


REFUSED = {
    "could hold a decimal mark or a thousands": CLEAN.replace("1286", "2.000"),
    '"1,286" could hold': SEMICOLONS.replace("1286", "1,286"),
    '"16¹" is not a number': CLEAN.replace(",16,", ",16¹,"),
    'Row 3 ."Wang". has 6 cells under 5': CLEAN.replace("Wang ", "Wang, "),
    "unclosed quotation mark": CLEAN.replace("Wang", '"Wang'),
    "summary of other rows": CLEAN + "Total,5,1363,123,4051\n",
    "is the sum of all the others": CLEAN + "Yhteensä,4,1363,123,4051\n",
    '2 columns are called "n_t"': CLEAN.replace("n_c", "n_t"),
    "no data rows": HEADER,
    "is empty": "",
    "locked by a password": b"\xd0\xcf\x11\xe0" + bytes(100),
    "is damaged": b"PK\x03\x04" + bytes(100),
}


@pytest.mark.parametrize("message", REFUSED)
def test_ambiguous_and_broken_files_name_the_cause(saved, message):
    with pytest.raises(mt.InputError, match=message):
        mt.read_arms(saved(REFUSED[message]))


def test_missing_files_and_folders(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(mt.InputError, match="Cannot read"):
            mt.read_arms(path)


def test_what_is_left_out_of_a_file_is_reported(saved):
    notes = mt.read_arms(saved(CLEAN + "Total,4,1363,123,4051\nLee 2001,,,,\n")).attrs["notes"]
    assert "Lee 2001" in notes[0]
    assert "totals" in notes[1]


@pytest.mark.parametrize("ending", [".csv", ".csv.gz", ".xlsx"])
def test_labels_stay_text_beside_their_numbers(tmp_path, ending):
    table = pd.DataFrame({"study": LABELS, "events_t": range(8), "n_t": 9, "events_c": 1, "n_c": 9})
    path = tmp_path / f"labels{ending}"
    (table.to_excel if ending == ".xlsx" else table.to_csv)(path, index=False)
    treated = mt.read_arms(path)[::2]
    assert treated["study"].tolist() == LABELS
    assert treated["events"].tolist() == list(range(8))


@pytest.mark.parametrize(
    "text",
    [
        "study;yi;sei\nA;-1,250;0,5\nB;2,125;1,5\n",
        "study;yi;sei\nA;-1.250;0.5\nB;2.125;1.5\n",
        "study,yi,vi\nMüller,−1.25,2.5e-1\nB,+2.125,2.25\n",
    ],
)
def test_decimal_marks(saved, text):
    table = load_effects(saved(text)).table
    assert table[["yi", "vi"]].to_numpy().tolist() == [[-1.25, 0.25], [2.125, 2.25]]


@pytest.mark.parametrize("cells", ['"1,250",1\nB,"2,125",1', '1.5,1\nB,"2,5",1'])
def test_unclear_decimal_marks_are_refused(saved, cells):
    with pytest.raises(mt.InputError, match='column "yi".*decimal'):
        load_effects(saved(f"study,yi,vi\nA,{cells}\n"))


def test_the_sheet_with_the_table_is_found(workbook):
    path = workbook(Notes=[["Extracted twice"]], Data=[["Masks"], [], *cells(CLEAN)])
    assert mt.read_arms(path).to_numpy().tolist() == ARMS


def test_one_of_two_tables_must_be_chosen(workbook):
    path = workbook(Deaths=cells(CLEAN.replace(",3,", ",2,")), Infections=cells(CLEAN))
    with pytest.raises(mt.InputError, match="sheets Deaths, Infections.*#Deaths"):
        mt.read_arms(path)
    assert mt.read_arms(f"{path}#infections").to_numpy().tolist() == ARMS


@pytest.mark.parametrize(
    ("cell", "message"),
    [(datetime.date(2020, 3, 12), "is a date"), ("#REF!", "#REF!"), ("=2+2", r'"=2\+2" is not')],
)
def test_spoilt_cells_do_not_pass_for_an_absent_arm(workbook, cell, message):
    rows = cells(CLEAN)
    rows[1][3:] = [cell, cell]
    with pytest.raises(mt.InputError, match=f"Müller 2003.*{message}"):
        mt.read_arms(workbook(Data=rows))


def test_size_limits(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MOST_BYTES", 2**20)
    padded = (CLEAN + " " * 2**20).encode()
    paths = [saved(padded), saved(gzip.compress(padded), "data.csv.gz")]
    for name, member in (("a.xlsx", "xl/workbook.xml"), ("b.zip", "CD1-data-rows.csv")):
        paths.append(tmp_path / name)
        with zipfile.ZipFile(paths[-1], "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(member, padded)
    for path in paths:
        with pytest.raises(mt.InputError, match="limit of 1 MB"):
            mt.read_arms(path)


def test_damage_gives_a_table_or_a_message_but_no_crash(saved):
    chance, refused = random.Random(1), 0
    for _ in range(300):
        data = bytearray(CLEAN.encode())
        for _ in range(3):
            start = chance.randrange(len(data))
            data[start : start + chance.randrange(9)] = chance.choices(
                b',;"\n\t./-0\x00\x81\xffe', k=2
            )
        try:
            arms = mt.read_arms(saved(bytes(data)))
            assert (arms["events"] <= arms["n"]).all()
        except mt.InputError:
            refused += 1
    assert 0 < refused < 300
