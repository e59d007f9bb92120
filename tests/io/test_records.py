import pytest

from edgewise import InputError

VISITS = {("rose", "Apis"): 5, ("sage", "Apis"): 1, ("sage", "Osmia"): 4}
LONG = "rose,Apis,2\nsage,Apis,1\nsage,Osmia,4\nrose,Apis,3\n"


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "plant,bee,visits\n" + LONG,
        "Pflanze,Biene,Anzahl\n" + LONG,
        "A title\n\nSOURCE , TARGET , WEIGHT\n" + LONG,
        "Visits in the garden\n" + LONG.replace(",", " "),
        "plant,bee,n\n" + LONG + "Total,,10\n",
        "plant,bee,n\n" + LONG + "Total,Total,10\n",
        "day,plant,bee,n\n" + "".join(f"Mon,{x}\n" for x in LONG.split()) + "Total,,,10\n",
        "plant,bee,n\n" + LONG.replace("sage,O", "plant,bee,n\nsage,O"),
        '"","from","to","weight"\n"1","rose","Apis",5\n"2","sage","Apis",1\n"3","sage","Osmia",4',
        "to,weight,from\nApis,5,rose\nApis,1,sage\nOsmia,4,sage",
        "date,plant,bee,count,year\n" + "".join(f"2020-01-05,{x},2020\n" for x in LONG.split()),
        "rose;Apis;5,0\nsage;Apis;1\nsage;Osmia;4,00",
        '"V1","V2"\n' + "rose,Apis\n" * 5 + "sage,Apis\n" + "sage,Osmia\n" * 4,
        "plant,bee\n" + "rose,Apis\n" * 5 + "sage,Apis\n" + "sage,Osmia\n" * 4,
        "rose Apis {'weight': 5}\nsage Apis {}\nsage Osmia {'weight': 4, 'colour': 'red'}",
    ],
)
def test_one_list_in_many_forms(read, links, text):
    net = read(text)
    assert (net.kind, links(net)) == ("bipartite", VISITS)


def test_columns_by_name_position_or_joined(read, links):
    text = "x,genus,species,y,a,b\nrose,Apis,m,9,1,2\nsage,Apis,c,9,3,4\n"
    expected = {("rose", "Apis m"): 2, ("sage", "Apis c"): 4}
    assert links(read(text, rows="X", columns="genus+species", weight="b")) == expected
    assert links(read(text, rows=1, columns="2+3", weight="6")) == expected
    assert read(text, rows=1, columns=2, weight="none").total_weight == 2
    with pytest.raises(InputError, match="'y', 'a', 'b'"):
        read(text, rows=1, columns=2)
    with pytest.raises(InputError, match="Did you mean 'genus'"):
        read(text, rows=1, columns="genu")


def test_ids_are_text_in_numeric_order(read):
    assert read("10 007\n7 10\n2 7", kind="directed").row_names == ("2", "007", "7", "10")
    assert read("b a\nc NA\na b", kind="directed", keep="NA").row_names == ("b", "a", "c", "NA")
    assert read("1 1\n2 1\n2 3", kind="bipartite").shape == (2, 2)
    assert read("#tag ann\n#tag bob\n#art ann").row_names == ("#tag", "#art")


def test_a_pair_listed_both_ways_is_one_link(read, links):
    net = read("a b 2\nb a 2\nb c 1\nc c 3\nb c 4", kind="undirected")
    assert links(net) == {("a", "b"): 2, ("b", "c"): 5, ("c", "c"): 3}
    uneven = read("a b 2\nb a 3\nc c 1", kind="undirected")
    assert links(uneven) == {("a", "b"): 5, ("c", "c"): 1}
    assert "differ" in " ".join(uneven.notes)


def test_whole_ids_with_an_exponent(read):
    net = read("from,to\n1e+05,7\n7,100000\n7,8", kind="directed")
    assert net.row_names == ("7", "8", "100000")


def test_a_name_that_holds_a_nul(read):
    assert read('[["A\\u0000b", "x", 1], ["c", "Y", 2], ["C", "x", 4]]').total_weight == 7


def test_names_that_look_the_same(read):
    net = read("plant,bee\nZoe\u0308,a\u00a0b\nZoë,a b\nZOË,a b")
    assert (net.row_names, net.column_names) == (("Zoë", "ZOË"), ("a b",))
    assert "'Zoë', 'ZOË'" in " ".join(net.notes)


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("0 1 1\n0 2 1\n1 2 1", 3),
        ("1::2::5::978300760\n1::3::4::978302109", 9),
        ("from,to,n\na;x,b|y,1\nc;x,b|y,2", 3),
    ],
)
def test_short_lists(read, text, total):
    assert read(text, kind="undirected").total_weight == total


def test_weight_0_keeps_the_nodes_and_makes_no_link(read):
    net = read("rose,Apis,1\nsage,Osmia,0")
    assert (net.shape, net.n_links) == ((2, 2), 1)


@pytest.mark.parametrize(
    ("text", "kind", "shape"),
    [
        ("1 2\n2 1\n2 3\n3 2", "undirected", (3, 3)),
        ("userId,movieId,rating,timestamp\n1,1,4,964982703\n2,1,5,864981247", "bipartite", (2, 1)),
        ("Source,Target,Type\n1,2,Directed\n2,3,Directed", "directed", (3, 3)),
        ("# Undirected graph: x\n# FromNodeId\tToNodeId\n1\t2\n2\t3", "undirected", (3, 3)),
        ("# Directed graph: x\n# Nodes: 3 Edges: 2\n1\t2\n2\t3", "directed", (3, 3)),
        ("% bip unweighted\n% 2 3 4\n1 1\n2 1", "bipartite", (3, 4)),
        ("% asym positive\n1 2 3 946684800\n2 1 3 946684900", "directed", (2, 2)),
        ("% sym unweighted\n% 2 5 5\n1\t2\n2\t4", "undirected", (5, 5)),
    ],
)
def test_the_kind_from_symmetry_headings_or_comments(read, text, kind, shape):
    net = read(text)
    assert (net.kind, net.shape) == (kind, shape)


def test_a_time_is_no_weight(read):
    messages = "".join(f"{k % 5} {k % 3 + 1} {1_500_000_000 + 60 * k}\n" for k in range(40))
    assert read(messages, kind="directed").total_weight == 40
    steps = "".join(f"{k % 5} {k % 3 + 1} {k}\n" for k in range(1, 41))
    with pytest.raises(InputError, match="weight='none'"):
        read(steps, kind="directed")
    contacts = "".join(f"{20 * k} {k % 5 + 1} {k % 3 + 7}\n" for k in range(40))
    with pytest.raises(InputError, match="two ends"):
        read(contacts, kind="undirected")
    assert read(contacts, kind="undirected", rows=2, columns=3).total_weight == 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n2 3\n3 1", "kind="),
        ("fleur,abeille\nrose,Apis\nsage,Apis", "header="),
        (LONG + "rue,Apis,NA", "line 5.*\n.*missing='zero'"),
        (LONG + "rue,Apis,many", "line 5"),
        (LONG + "rue,,1", "line 5.*blank"),
        ("rose Apis 1\nwild sage Apis 2\nrue Apis 1", "Line 1 has 3 cells, but line 2 has 4"),
        ("rose Apis 1,5\nsage Apis 2,5", "separator="),
        ("rose,Apis,few\n" + LONG, "line 1"),
        ("wild sage Apis 2\nrose Apis 1\nrue Apis 1", "line 1 has 4"),
        ("plant,bee,n\nrose,Total,5\n" + LONG, "exclude='Total'"),
        ("12 12\n" + "".join(f"{k} {(k + 1) % 12}\n" for k in range(12)), "count the nodes"),
        ("source,target,weight\na,,1\nb,,2", "blank"),
        ("source,weight\na,1\na,2", "two ends"),
        ("a\nb\nc", "one column"),
        ("% bip unweighted\n% 1 9999999999999 2\n1 1", "limit"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
