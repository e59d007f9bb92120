import pytest

from edgewise import InputError

WEB = [[3, 0, 1], [0, 2, 0], [1, 1, 5], [0, 0, 4]]
PLANTS, BEES = ("rose", "sage", "mint", "rue"), ("Apis", "Osmia", "Bombus")
PLAIN = ",Apis,Osmia,Bombus\nrose,3,0,1\nsage,0,2,0\nmint,1,1,5\nrue,0,0,4\n"

SAME_WEB = {
    "plain": PLAIN,
    "corner": "plant" + PLAIN,
    "short header": PLAIN[1:],
    "spaces": PLAIN[1:].replace(",", "  "),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace("3", "3,0"),
    "excel hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "stray spaces": PLAIN.replace(",", " , "),
    "old mac": PLAIN.replace("\n", "\r"),
    "trailing separators": PLAIN.replace("\n", ",,\n"),
    "offset": "".join(f",,{line}\n" for line in PLAIN.splitlines()),
    "empty rows": "\n\n" + PLAIN.replace("\n", "\n,,,\n"),
    "title": "Visits in 2020, by plant\n" + PLAIN,
    "padded title": "Visits,,,\n,,,\n" + PLAIN,
    "group header": ",Bees,,\n" + PLAIN,
    "comments": "# a, b\n#c\n" + PLAIN + "# end\n",
    "footnote": PLAIN + "\nSource: a notebook\n",
    "blanks for zeros": PLAIN.replace("0", ""),
    "totals": ",Apis,Osmia,Bombus,Total\nrose,3,0,1,4\nsage,0,2,0,2\nmint,1,1,5,7\nrue,0,0,4,4\n"
    "TOTAL,4,3,10,17\n",
    "pandas margins": PLAIN + "All,4,3,10\n",
    "unlabelled totals": PLAIN + ",4,3,10\n",
    "effort": ",No. of flowers,Apis,Osmia,Bombus\nAbundance,#,9,9,9\nrose,7,3,0,1\nsage,7,0,2,0\n"
    "mint,7,1,1,5\nrue,7,0,0,4\n",
    "remarks": ",Apis,Osmia,Bombus,notes\nrose,3,0,1,wet\nsage,0,2,0,\nmint,1,1,5,\nrue,0,0,4,\n",
    "row numbers": ",plant,Apis,Osmia,Bombus\n1,rose,3,0,1\n2,sage,0,2,0\n3,mint,1,1,5\n"
    "4,rue,0,0,4\n",
    "utf-16": PLAIN.encode("utf-16"),
    "byte order mark": PLAIN.encode("utf-8-sig"),
}


@pytest.mark.parametrize("form", SAME_WEB)
def test_one_web_in_many_forms(read, form):
    net = read(SAME_WEB[form])
    assert (net.kind, net.row_names, net.column_names) == ("bipartite", PLANTS, BEES)
    assert net.to_numpy().tolist() == WEB


@pytest.mark.parametrize(
    ("form", "word"),
    [("title", "Visits in 2020"), ("totals", "TOTAL"), ("effort", "No. of"), ("remarks", "notes")],
)
def test_what_is_left_out_is_said(read, form, word):
    assert word in " ".join(read(SAME_WEB[form]).notes)


@pytest.mark.parametrize(
    "text",
    [
        "3,0,1\n0,2,0\n1,1,5\n0,0,4",
        "Apis,Osmia,Bombus\n3,0,1\n0,2,0\n1,1,5\n0,0,4",
        "rose,3,0,1\nsage,0,2,0\nmint,1,1,5\nrue,0,0,4",
        ",0,1,2\n0,3,0,1\n1,0,2,0\n2,1,1,5\n3,0,0,4",
        "site,a,b,c\n11,3,0,1\n17,0,2,0\n12,1,1,5\n40,0,0,4",
        "species,2001,2002,2003\na,3,0,1\nb,0,2,0\nc,1,1,5\nd,0,0,4",
        '"V1" "V2" "V3"\n"1" 3 0 1\n"2" 0 2 0\n"3" 1 1 5\n"4" 0 0 4',
        "plant,bee1,bee2,bee3\na,3,0,1\nb,0,2,0\nc,1,1,5\nd,0,0,4",
        "Plant,Bee,Fly,Moth\na,3,0,1\nb,0,2,0\nc,1,1,5\nd,0,0,4",
        "3e0 0.0 1.000e+00\n0 2 0\n1 1 5\n0 0 4",
    ],
)
def test_names_on_one_side_or_none(read, text):
    assert read(text).to_numpy().tolist() == WEB


def test_genus_species_and_serial_numbers(read):
    net = read(
        ",,genus,Kunzea,Epacris,Epacris\n,,species,alba,alba,rubra\ngenus,species,no.,1,2,3\n"
        "Apis,sp.,1,3,0,1\nApis,nigra,2,0,2,0\nOsmia,sp.,3,1,1,5\nOsmia,nigra,4,0,0,4\n",
        rows="1+2",
    )
    assert net.to_numpy().tolist() == WEB
    assert net.row_names[1] == "Apis nigra"
    assert net.column_names == ("Kunzea alba", "Epacris alba", "Epacris rubra")


def test_names_are_text(read):
    net = read(",007,7,NA,NA\n007 ,1,0,0,2\nNA,0,1,1,0\n1e3,0,0,0,0\n", kind="bipartite")
    assert net.row_names == ("007", "NA", "1e3")
    assert net.column_names == ("007", "7", "NA", "NA")


def test_no_species_is_taken_for_a_total(read):
    net = read(",Totanus,Sumac,Abundantia\na,1,2,3\nb,2,2,4\nTotalia alba,3,4,7\n")
    assert net.shape == (3, 3)
    with pytest.raises(InputError, match="keep='Total'"):
        read(PLAIN + "Total,9,0,0\n")
    assert read(PLAIN + "Total,9,0,0\n", keep="Total").shape == (5, 3)
    assert read(PLAIN + "Total,9,0,0\n", exclude="Total").shape == (4, 3)


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0",
        ",c,a,b\na,0,0,1\nb,2,1,0\nc,0,0,2",
        ",a,b,c\na,,1,0\nb,,,2\nc,,,",
        ",a,b,c\na,0\nb,1,0\nc,0,2,0",
        ",a,b,c\na,NA,1,0\nb,1,NA,2\nc,0,2,NA",
        ",a,b,c\na,-,1,\nb,1,-,2\nc,,2,-",
        ",a.x,b.x,X3c\na x,0,1,0\nb-x,1,0,2\n3c,0,2,0",
        "0\n1 0\n0 2 0",
        "0 1 0\n1 0 2\n0 2 0",
    ],
)
def test_undirected_matrices(read, text):
    net = read(text)
    assert (net.kind, net.to_numpy().tolist()) == ("undirected", [[0, 1, 0], [1, 0, 2], [0, 2, 0]])


def test_blank_rows_and_columns_with_no_names_are_nodes(read):
    assert read("1,,,2,1\n,,,,\n,3,,1,1\n").to_numpy().tolist() == [
        [1, 0, 0, 2, 1],
        [0, 0, 0, 0, 0],
        [0, 3, 0, 1, 1],
    ]
    assert read(",1,0\n,,2\n,,\n").to_numpy().tolist() == [[0, 1, 0], [1, 0, 2], [0, 2, 0]]


def test_a_food_web_is_squared_by_name(read, links):
    text = ",hare,fox\ngrass,2,0\nclover,1,0\nhare,0,3\n"
    assert links(read(text, kind="directed")) == {
        ("grass", "hare"): 2,
        ("clover", "hare"): 1,
        ("hare", "fox"): 3,
    }
    assert "'hare'" in " ".join(read(text).notes)


def test_rows_or_columns_that_count_up_are_asked_about(read):
    body = ["0,1,0,0,1,0", "1,0,0,1,1,0", "0,0,1,0,0,0", "2,0,0,0,0,1", "0,0,0,0,3,0"]
    expected = read("\n".join(body)).to_numpy().tolist()
    headed = "\n".join(["0,1,2,3,4,5", *body])
    numbered = "\n".join(f"{k},{row}" for k, row in enumerate(body, 1))
    for text, option, value in [(headed, "header", True), (numbered, "rows", 1)]:
        with pytest.raises(InputError, match=f"{option}="):
            read(text)
        assert read(text, **{option: value}).to_numpy().tolist() == expected


def test_symmetry_but_for_rounding(read):
    text = ",a,b\na,1,0.30000002\nb,0.3,1"
    with pytest.raises(InputError, match="rounding"):
        read(text)
    assert read(text, kind="undirected").to_numpy()[1, 0] == pytest.approx(0.30000001, abs=1e-12)


def test_a_repeated_name_is_noted_without_a_header(read):
    assert "share a name: 'a'" in " ".join(read("a,0,1,0\nb,1,0,0\na,0,0,2\nc,0,1,1").notes)


def test_years_head_the_columns_though_a_name_repeats(read):
    net = read("species,2001,2002,2003\na,0,0,1\na,0,2,0\nc,1,1,5\nd,0,0,4")
    assert (net.shape, net.column_names) == ((4, 3), ("2001", "2002", "2003"))


def test_ticks_are_links(read):
    assert read(",p,q,r\na,x,,X\nb,,x,\n").to_numpy().tolist() == [[1, 0, 1], [0, 1, 0]]


def test_a_triangle_of_zeros_is_asked_about(read):
    text = ",a,b,c\na,5,1,0\nb,0,0,2\nc,0,0,0"
    with pytest.raises(InputError, match="triangle"):
        read(text)
    assert read(text, kind="undirected").to_numpy().tolist() == [[5, 1, 0], [1, 0, 2], [0, 2, 0]]
    assert read(text, kind="directed").n_links == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("2", "NA"), "C3.*'sage', 'Osmia'.*\n.*missing='zero'"),
        (PLAIN.replace("2", ""), "C3.*blank"),
        (PLAIN.replace("2", "two"), "'two' in line 3"),
        (PLAIN.replace("2", "1e999"), "not a number"),
        (PLAIN.replace("0,2,0", "0,2"), "D3.*blank"),
        (PLAIN.replace("sage", "sage, wild"), "Line 3 has 5 cells"),
        (PLAIN.replace("sage", '"sage'), "line 3 is never closed"),
        (PLAIN.replace(",", ";").replace("2", "2,500"), "decimal"),
        (PLAIN + "\n" + PLAIN, "read_many"),
        ("0,1,0,0,0\n0,0,1,0,0\n1,0,0,0,0\n0,0,0,0,1\n1,0,0,0,0", "kind="),
        ("1,2,3\n4,5,6\n7,8,9", "layout="),
        ("a,10,20,30\nb,0,1,0\nc,1,0,1", "header="),
        (",Apis,Osmia\n", "no data"),
        ("# nothing\n", "no data"),
        ("", "empty"),
        ("0,1,2,3\n0,1,0,0\n1,0,0,1", "header="),
        ("Plant,Apis\na,1\nb,0", "layout="),
        ("#DIV/0!,0,1,0,0\n1,0,0,2,0\n0,0,1,1,0", "DIV/0"),
        (",a,b,c,d,e\nx,5%,0,1,0,0\ny,7%,1,0,0,2", "'5%'"),
        (",a,b\nA,0,1\nB,1,1", "case"),
        (PLAIN + ",9,9,9", "Line 6 has no name"),
        ("3,0,1,1,5\n0,2,0,1,3\n1,1,5,0,7\n4,3,6,2,15", "sums"),
        ("1\n0 2\n3 0 4", "diagonal"),
        ("1,5,2\n2,7,3\n4,1,9\n8,2,2\n9,4,4", "layout="),
        ("7,5,2\n2,7,3\n" * 60, "layout="),
        ("plant,Apis,year,Osmia\nrose,1,2019,2\nsage,0,2020,1", "exclude='year'"),
        ("plot,a,b,c,d,e\n1,1,0,2,0,0\n1,0,1,1,0,0\n2,3,1,1,0,1", "exclude='plot'"),
        ("ann,12,5,1,1,2\nann,13,4,1,1,2\nbob,12,1,1,1,2\ncy,12,1,1,1,2", "layout open"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_what_was_unclear(read):
    assert read(PLAIN.replace("0", "NA"), missing="zero").to_numpy().tolist() == WEB
    grouped = PLAIN.replace(",", ";").replace("2", "2,500")
    assert read(grouped, decimal=",").to_numpy()[1, 1] == 2.5
    assert read(grouped, decimal=".").to_numpy()[1, 1] == 2500
    assert read(PLAIN, range="C3:D5", layout="matrix").to_numpy().tolist() == [
        [2, 0],
        [1, 5],
        [0, 4],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
def test_a_first_accent_far_into_the_file(read, encoding):
    rows = "".join(f"plant {k},1,0,2\n" for k in range(16_000))
    net = read(f",a,b,c\n{rows}Vázquez Müller,1,1,1\n".encode(encoding))
    assert net.row_names[-1] == "Vázquez Müller"
