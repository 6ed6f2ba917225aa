"""Mail as Python's own libraries write it, and as sloppier programs do."""

import mailbox
from email import policy
from email.message import EmailMessage

import pytest

BODY = "Grüße aus München.\nFrom here it is far.\n"
WORDS = "früh am hafen grüsse aus münchen from here it is far"


def message(body=BODY, subject="Früh am Hafen", **how):
    mail = EmailMessage()
    mail["From"], mail["To"] = "Hafenbüro <port@example.org>", "keeper@example.org"
    mail["Subject"], mail["Date"] = subject, "Sun, 15 Mar 2020 10:00:00 +0100"
    mail.set_content(body, **how)
    return mail


def mbox(tmp_path, *messages):
    box = mailbox.mbox(tmp_path / "written")
    for it in messages:
        box.add(it)
    box.close()
    return (tmp_path / "written").read_bytes()


@pytest.mark.parametrize("cte", ["8bit", "quoted-printable", "base64"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
@pytest.mark.parametrize("saved", [policy.default, policy.SMTP, policy.SMTPUTF8])
def test_how_a_message_was_sent_and_saved_changes_nothing(read, words, cte, charset, saved):
    data = message(cte=cte, charset=charset).as_bytes(policy=saved)
    assert words("a.eml", data) == words("a.eml", b"\xef\xbb\xbf\n" + data) == WORDS
    assert words("7.emlx", b"%d\n%b<plist>flags</plist>" % (len(data), data)) == WORDS
    (document,) = read("1584262800.M1P2.host:2,S", data).documents  # as in a Maildir
    assert (" ".join(document.words), document.date) == (WORDS, "2020-03-15T09:00:00+00:00")
    assert document.fields["from"] == "Hafenbüro <port@example.org>"


def test_alternatives_count_once_and_attachments_are_on_the_receipt(read):
    mail = message("plain tide")
    mail.add_alternative("<style>p {}</style><p>rich <b>ti</b>de</p>", subtype="html")
    mail.get_payload()[1].add_related(b"\x89PNG" * 99, "image", "png")
    mail.add_attachment(b"%PDF" * 99, "application", "pdf", filename="a.pdf")
    mail.add_attachment("attached words", filename="a.txt")
    mail.add_attachment(message("passed on", "Inner"))
    found = read("a.eml", bytes(mail))
    assert " ".join(found.documents[0].words) == "früh am hafen rich tide inner passed on"
    assert found.remarks == ["left out 2 attachments"]


@pytest.mark.parametrize(
    ("headers", "body", "expected"),
    [
        ("Content-Type: text/plain; charset=us-ascii", "café".encode(), "café"),
        ("Content-Type: text/plain; charset=unknown-8bit", "café".encode(), "café"),
        ("Content-Transfer-Encoding: base64 ", b"dGlkZQ==", "tide"),
        ("Content-Type: text/html", b"<meta charset=koi8-r><p>\xc4\xc1", "да"),
        (
            "Content-Type: text/plain; format=flowed; delsp=yes",
            b"har \nbour  \nwall",
            "harbour wall",
        ),
        ("Subject: =?utf-8?q?Ha?=\n =?utf-8?b?ZmVu?=\nFrom: <<,", b"", "hafen"),
        (
            "To: a",
            b"hi\n-----BEGIN PGP SIGNATURE-----\n\niQEz\n-----END PGP SIGNATURE-----\n",
            "hi",
        ),
    ],
)
def test_sloppy_and_unusual_messages(words, headers, body, expected):
    assert words("a.eml", f"{headers}\n\n".encode() + body) == expected


def test_a_word_that_cannot_be_decoded_is_left_out_and_on_the_receipt(read):
    found = read("a.eml", b"Content-Type: text/plain; charset=utf-8\nDate: soon\n\ngood b\xffad")
    assert found.documents[0].words == ["good"]
    assert ["date" in it for it in found.remarks] == [True, False]


@pytest.mark.parametrize("name", ["All mail.mbox", "Inbox", "2020-March.txt"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_each_message_of_an_mbox_is_a_document(read, tmp_path, name, end):
    data = mbox(tmp_path, message(cte="8bit"), message("second", "Re", cte="base64"))
    second = data[: data.rindex(b"\nFrom MAILER")].count(b"\n") + 2
    for saved in (data, data.replace(b">From", b"From")):
        found = read(name, saved.replace(b"\n", end)).documents
        assert [(it.document, " ".join(it.words)) for it in found] == [
            (f"{name}:1", WORDS),
            (f"{name}:{second}", "re second"),
        ]


def test_an_mbox_from_an_old_mac(words, tmp_path):
    data = mbox(tmp_path, message(cte="8bit"), message("second", "Re"))
    assert words("a.mbox", data.replace(b"\n", b"\r")) == f"{WORDS} re second"


def test_a_mailbox_that_grows_has_only_its_new_messages_split(start, tmp_path):
    pipeline = start()
    pipeline.settle({"Inbox": mbox(tmp_path, message("one", "A"))})
    pipeline.texts_sent.clear()
    pipeline.settle({"Inbox": mbox(tmp_path, message("two", "B"))})
    assert [(b"one" in it, b"two" in it) for it in pipeline.texts_sent] == [(False, True)]
    assert pipeline.totals() == {"a": 1, "one": 1, "b": 1, "two": 1}
    assert [it.start[:10] for it in pipeline.index.trend("two", by="date")] == ["2020-03-15"]
