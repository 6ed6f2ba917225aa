"""Pages, XML and feeds: their text counts, and their markup never does."""

import pytest

from wordstorm.model.errors import BadFileError


@pytest.mark.parametrize(
    ("head", "encoding", "word"),
    [
        ('<meta charset="ISO-8859-1">', "cp1252", "cœur"),
        ("<meta http-equiv=Content-Type content='text/html; charset=koi8-r'>", "koi8-r", "да"),
        ("<meta charset=gb2312>", "gbk", "镕"),
        ("<meta charset=utf-16>", "utf-8", "été"),
        ("<meta charset=koi8-r>", "utf-8-sig", "été"),
        ("<!-- <meta charset=koi8-r> --><meta charset=iso-8859-2>", "iso8859-2", "łąka"),
    ],
)
def test_a_declared_charset_is_taken_as_browsers_take_it(words, head, encoding, word):
    assert words("a.html", f"{head}<p>{word}".encode(encoding)) == word


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>na&iuml;ve&nbsp;art &lt; that&#146;s</p>", "naïve art that's"),
        (
            "<h1>Menu</h1><a>Home</a><ol><li>one</li><li>two<br>three</li></ol>",
            "menu home one two three",
        ),
        ("<p><em>S</em>torm war<b>ning</b>", "storm warning"),
        (
            "<title>t</title><style>a{}</style><body><script>s()</script><noscript>n</noscript>x",
            "x",
        ),
        ("<body><template>row</template><!-- note -->seen", "seen"),
        ('<a href="http://example.org/far">near</a> <img alt="dog"> by', "near by"),
        ("<table><tr><th>a<th>b<tr><td>c<td>d</table>", "a b c d"),
        ("<figure><figcaption>cap</figcaption></figure><button>go</button>on", "cap go on"),
        ("<details><summary>more</summary>text</details>", "more text"),
        (
            "<p title='a > b=\"c' x\"y data-c='<!--'>1 &amp;lt; 2<xmp><b>raw</xmp><?pi x?>",
            "1 lt 2 b raw",
        ),
        ("<div>" * 20_000 + "deep", "deep"),
    ],
    ids=range(11),
)
def test_a_page_counts_as_its_body_text(words, markup, expected):
    assert words("a.html", markup) == expected


def test_selected_parts_count_once_even_if_nested(words):
    assert words("a.html", "<p>no<div>a<div>b</div></div><div>c</div>", select="div") == "a b c"


def test_records_take_text_or_attributes_and_pass_over_blocks_with_no_key(read):
    markup = "<li><a href=/a>ada</a><i>x\n y</i><i>z</i><li><i>lost</i><li><a href=/b>bo</a>"
    found = read("a.html", markup, record="li", key="a", value="i")
    assert found.records == [("ada", "x y"), ("ada", "z"), ("bo", "")]
    assert read("a.html", markup, record="a", key="@href", value="@href").records[1] == ("/b", "/b")


def test_xml_counts_as_its_text(words):
    markup = (
        '<?xml version="1.0"?><r n="no"><w>a</w><w>b&amp;c&eacute;</w><!--no--><![CDATA[<d>]]></r>'
    )
    assert words("a.xml", markup) == words("export", markup) == "a b cé d"


def test_xml_entities_never_read_other_files(words, tmp_path):
    (tmp_path / "secret").write_text("secret")
    assert (
        words("a.xml", f'<!DOCTYPE r [<!ENTITY x SYSTEM "{tmp_path}/secret">]><r>a &x;</r>') == "a"
    )


@pytest.mark.parametrize(
    "head",
    [
        '<meta name="keywords" content="mail, charset=koi8-r">',
        "<script>write('<meta charset=koi8-r>')</script>",
        "<p>Start with <?xml version='1.0' encoding='koi8-r'?></p>",
    ],
)
def test_what_only_mentions_a_charset_declares_none(read, head):
    assert read("a.html", f"{head}<p>été").encoding == "utf-8"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<head><NOSCRIPT><p>enable it</p></noscript></head><p>tide", "tide"),
        ('tide<sup id="r"><a href="#n">[12]</a></sup>table', "tide table"),
        ('tide<a href="notes.html#n"><sup>a</sup></a> table', "tide table"),
        ('tide<a epub:type="noteref" href="n">1</a> <a role="doc-backlink">back</a>', "tide"),
        ('tide<sup><a href="#c">who says so, and where</a></sup>', "tide who says so and where"),
        ("tide<sup>3</sup> 10<sup>6</sup> 1<sup>st</sup> H<sub>2</sub>O", "tide 3 10 6 1st h2o"),
        ("<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</rt></ruby>", "東京"),
        ("<math><mi>x</mi><mi>y</mi><annotation>\\frac</annotation></math>", "x y"),
    ],
)
def test_marks_and_reading_aids_never_fuse_with_words(words, markup, expected):
    assert words("a.html", markup) == expected


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.xhtml", "<html>"),
        ("a.xml", "<html>"),
        ("a.html", '<html xmlns="http://www.w3.org/1999/xhtml">'),
        ("page", '<?xml version="1.0"?>\n<html>'),
    ],
)
def test_xhtml_closes_its_own_tags(words, name, start):
    head = '<head><title/><script src="a/b.js"/><style>p {}</style></head>'
    body = "<body><iframe/><textarea /><p>low<br/>tide <![CDATA[<at> noon]]></p></body></html>"
    assert words(name, start + head + body) == "low tide at noon"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<w><hi>O</hi><supplied>n</supplied>ce</w><w>more</w>", "once more"),
        ('har-\n  <lb break="no"/>bour<lb/>wall<pb n="2"/>top', "harbour wall top"),
        ('light<pb break="no"/><fw>12 TIDES</fw>\n<lb break="no"/>house', "lighthouse"),
        ("<choice>\n<sic>teh</sic>\n<corr>the</corr>\n</choice> end", "the end"),
        ("c<subst><del>o</del><add>a</add></subst>t<note>aside</note>nap", "cat aside nap"),
        ("<app><rdg>sea</rdg><lem>see</lem></app>n", "seen"),
    ],
)
def test_tei_counts_as_its_reading_text(words, body, expected):
    assert (
        words("a.xml", f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><p>{body}</p></TEI>') == expected
    )


def test_other_xml_joins_only_text_that_touches_a_style(words):
    assert words("a.xml", "<r><b>one</b><i>two</i><p>un<i>done</i> <b>S</b>ea</p></r>") == (
        "one two undone sea"
    )
    picture = "<svg><style>.a{fill:red}</style><text>ti<tspan>de</tspan></text></svg>"
    assert words("a.svg", picture) == "tide"


def test_xml_has_its_own_entities_and_loses_only_the_words_with_unknown_ones(read):
    doctype = """<!DOCTYPE r SYSTEM "r.dtd" [<!ENTITY % p "<!ENTITY port 'Leith'>"> %p;]>"""
    found = read("a.xml", f"{doctype}<r>&port; fish & chips\x0b sa&odd;lt</r>")
    assert found.documents[0].words == ["leith", "fish", "chips"]
    assert found.remarks == ["left out 1 word with an entity that the file does not define"]


def test_selectors_and_records_work_on_xml(read, words):
    markup = (
        '<x:r xmlns:x="u"><h>no</h><x:s who="a"><n>ada</n><s>in</s></x:s><s><n>bo</n></s></x:r>'
    )
    assert words("a.xml", markup, select="s") == "ada in bo"
    assert words("a.xml", markup, select='s[who="a"] > n, h + s s') == "ada in"
    assert read("a.xml", markup, record="r > s", key="n", value="@who").records == [
        ("ada", "a"),
        ("bo", ""),
    ]


def test_xml_that_a_selector_needs_whole_has_a_limit_and_other_xml_has_none(read):
    markup = "<r>" + f"<s>{' ' * 9000}word</s>" * 8000 + "</r>"
    assert len(read("a.xml", markup, select="r > s").documents[0].words) == 8000
    with pytest.raises(BadFileError, match="64 MiB"):
        read("a.xml", markup, select="s:first-child")


RSS = """<rss version="2.0" xmlns:content="urn:c"><channel><title>Port</title>
<link>https://example.org/</link><image><title>Logo</title></image>
<item><title>a &lt; b</title><guid>g17</guid><pubDate>Sun, 15 Mar 2020 10:00:00 GMT</pubDate>
<description>High water at [&#8230;]</description>
<content:encoded><![CDATA[<p class="x">High <b>wa</b>ter&nbsp;at noon</p>]]></content:encoded>
</item>
<item><description>&lt;img src="x.png"&gt;Low&lt;br&gt;tide</description></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom">
<title type="html">&lt;i&gt;Port&lt;/i&gt;</title>
<entry><id>tag:17</id><title type="text">&lt;a&gt; b</title><updated>2020-03-15</updated>
<content type="xhtml">
<div xmlns="http://www.w3.org/1999/xhtml">High <b>wa</b>ter<p>at noon</p></div>
</content></entry><entry><summary>Low</summary><content type="image/png">AAAA</content>
<content type="text/html" mode="base64">PHA+dGlkZQ==</content></entry></feed>"""


@pytest.mark.parametrize("name", ["a.xml", "a.rss", "feed"])
@pytest.mark.parametrize("feed", [RSS, ATOM], ids=["rss", "atom"])
def test_a_feed_counts_as_its_titles_and_text_once(words, name, feed):
    assert words(name, feed) == "port a b high water at noon low tide"
    assert words(name, feed, select="item > title, entry > title") == "a b"
