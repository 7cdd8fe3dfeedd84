"""Nobody is to be scored for what they quote, repost or never wrote."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polar_stream.post import Post
from polar_stream.text.excerpt import excerpt
from polar_stream.text.language import screen
from polar_stream.text.second_hand import is_second_hand
from polar_stream.text.words import own_words, wording
from tests.feeds.support import bluesky_v1, plain, read, status, tweet_v1, tweet_v2


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("<blockquote>\n<p>they are all vile</p>\n</blockquote>\n<p>Please stop.</p>", "Please stop."),
        ("<blockquote><blockquote>a</blockquote>vile</blockquote>No.<blockquote>b</blockquote>Stop.", "No. Stop."),
        ("> he wrote:\nthey are all vile\n\nPlease stop.", "Please stop."),
        ("> they are all vile\nPlease stop.", "Please stop."),
        ("> vile\nNo.\n\n> all of them\nStop.", "No. Stop."),
        ("‘They’re all vile, the lot’ is a cruel line.", '"" is a cruel line.'),
        ("He said 'they're all vile' and left.", 'He said "" and left.'),
        ("I don't mind the kids' noise, it's 'fine' really", "I don't mind the kids' noise, it's 'fine' really"),
    ],
)
def test_quoted_text_is_removed(text, own):
    assert own_words(text) == own


def test_names_never_reach_the_models():
    (record,) = read([plain(0, "scunthorpe_fan", text="@dickens_reader and u/cockburn, see www.essex.example now")])
    assert record.post.words == "and , see now"


VILE = "they're all vile, the lot"
QUOTED = [
    f"{pair[0]}{VILE}{pair[1]}" for pair in ('""', "“”", "''", "‘’", "„“", "‚‘", "””", "«»", "»«", "‹›", "「」", "❝❞")
]
QUOTED += [
    f"> {VILE}\n\n",
    f"&gt;&gt;{VILE}\n\n",
    "> they're all\n>\n> vile, the lot\n\n",
    f"<blockquote>{VILE}</blockquote>",
    f"```{VILE}```",
    "```\nthey're all\nvile, the lot\n```",
]
QUOTED += [f'> "{VILE}"\n\n', f"«“{VILE}”»", f'"@bo {VILE}"']


@pytest.mark.parametrize("quoted", QUOTED)
def test_a_post_that_is_all_quotation_is_its_authors(quoted):
    assert own_words(quoted) == own_words(f"{quoted} https://a.example/x") == own_words(f"@bo\n{quoted}") == VILE
    for beside in ("lol", "😂😂", "#news", "LMAO so true!", "hahaha 😂 #news"):
        assert own_words(f"{quoted} {beside}") == f"{VILE} {beside}"


@pytest.mark.parametrize("quoted", QUOTED)
@pytest.mark.parametrize("answer", ["Reported.", "No.", "wtf", "lol what is wrong with you", "- Bo", "via @bo", "???"])
def test_who_reports_or_answers_a_quotation_is_not_its_author(quoted, answer):
    assert "vile" not in own_words(f"{quoted} {answer}")


@pytest.mark.parametrize(
    "text",
    [
        f"lol RT @bo: {VILE}",
        f"> RT @bo: {VILE}",
        f"“@bo: {VILE}” lol",
        f'@bo: "{VILE}"',
        f'Bo: "{VILE}"',
        f'"{VILE}" - @bo',
        f'"{VILE}." @bo https://a.example',
        f'"{VILE}" - somename',
        f"```{VILE}``` - @bo",
        f"```\nbo: {VILE}\n```",
        f"```\n[12:03] <bo> {VILE}\n```",
        f"> Bo wrote:\n> {VILE}",
        f"> {VILE}\n> — Bo Lind",
        f'> {VILE}\n\n"I am very smart"',
        "他说「他们都是 vile 的人啊」，太过分了",
    ],
)
def test_a_quotation_with_a_source_is_not_the_authors(text):
    assert "vile" not in own_words(text)


@pytest.mark.parametrize(
    "record",
    [
        plain(0, text=f'"{VILE}"', repost=True),
        plain(0, text=f'"{VILE}"', quote_of=5),
        plain(0, text=f'"{VILE}" - me', quote_of=5),
        plain(0, text=f"```{VILE}```", quote_of=5),
        tweet_v1(text=f'"{VILE}" lol', quoted_status=tweet_v1()),
        tweet_v2(text=f'"{VILE}"', referenced_tweets=[{"type": "quoted", "id": "5"}]),
        status(f"<blockquote>{VILE}</blockquote>", quote={"quoted_status_id": "5"}),
        bluesky_v1(0, text=f'"{VILE}"', embed={"record": {"uri": "at://did:plc:bo/app.bsky.feed.post/k"}}),
    ],
)
def test_nor_is_one_where_the_platform_says_whose_it_is(record):
    (found,) = read([record])
    assert "vile" not in found.post.words
    assert "vile" in found.post.quoted


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("𝐆𝐨𝐨𝐝 morning, реорlе", "Good morning, people"),
        ("I don’t mind the kids’ noise", "I don't mind the kids' noise"),
        ("I h@te them, s@ys @bo of bo@mail.example", "I h@te them, s@ys of"),
        ('"they are all "guests" and they are vile"', '"they are all "guests" and they are vile"'),
        ('“they are all "guests" and they are vile”', 'they are all "guests" and they are vile'),
        (".@bo get 'em out of the kids' school", "get 'em out of the kids' school"),
        ("thanks@user, RT@bo", "thanks , RT"),
        ("@bo 🐒🍌", "🐒🍌"),
        ("🇫🇷", "🇫🇷"),
        ("© 2024 :) https://a.example", ""),
    ],
)
def test_a_disguise_hides_no_words(text, own):
    assert own_words(text) == own


@pytest.mark.parametrize(
    "code",
    [
        "for child in children:\n    child.kill()",
        "if (slave.isDead) { master.execute(slave); }",
        "kill -9 all the workers",
        "Out of memory: kill process or sacrifice child",
        "<p>they are all vile</p>",
        "killall node",
        "select name, town from people group by name",
    ],
)
def test_code_is_not_scored(code):
    assert own_words(f"```\n{code}\n```") == ""


@pytest.mark.parametrize(
    "inside",
    [
        "python import os",
        "python\nimport os and sys",
        f"text\r\n{VILE}\r\n",
        "sudo kill all workers",
        "\ngit push origin main\n",
        "pip install polar stream",
        *(f"{name}\nI will kill you all" for name in ("Bo", "\nBo", "@bo", "Bo Lind", "\r\nÅsa Öberg\r", "Борис")),
    ],
)
def test_a_fence_that_begins_with_a_language_a_command_or_a_name_is_not_prose(inside):
    assert own_words(f"```{inside}```") == ""


@pytest.mark.parametrize("prose", ["go away for good", "kill all of them", "bash their heads in", "I WILL\nFIND YOU"])
def test_a_fence_of_prose_that_resembles_them_stays_its_authors(prose):
    assert own_words(f"```{prose}```") == " ".join(prose.split())


@pytest.mark.parametrize(
    ("beside", "quotes"),
    [
        ("```", False),
        ("```python import os```", False),
        ('```\nprint("one two three")\n```', False),
        ("```x &lt; y or z```", False),
        (f"```{VILE}```", True),
        (f"```x = 1``` ```{VILE}```", True),
    ],
)
def test_only_a_fence_of_prose_holds_an_urgent_alert_back(beside, quotes):
    (record,) = read([plain(0, text=f"I will kill you tonight {beside}")])
    assert (record.post.words, is_second_hand(record.post)) == ("I will kill you tonight", quotes)


@pytest.mark.parametrize("quoted", [f'"{VILE}"', f"> {VILE}\n", f"```{VILE}```"])
@pytest.mark.parametrize("signature", ["", " - me", " — Ada_9", " -@ada_9", " ~ u/ada_9."])
def test_a_quotation_of_oneself_is_scored_but_is_never_urgent(quoted, signature):
    (record,) = read([plain(0, "ada_9", text=quoted + signature)])
    assert record.post.words == own_words(excerpt(record.post)) == VILE
    assert is_second_hand(record.post)


def test_a_post_of_only_emoji_is_scored_and_has_a_wording_of_its_own():
    records = [screen(record, ["en"]) for record in read([plain(0, text=text) for text in ("🐒", "🔫", "❤️ 1", "❤ 2!")])]
    assert all(isinstance(record.content, Post) for record in records)
    assert [wording(record.post.words) for record in records] == ["🐒", "🔫", "❤", "❤"]
    assert wording("Win big 🐒") == wording("WIN big! 🔫") == "win big"


def test_plain_letters_leave_the_text_and_so_the_identity_alone():
    (record,) = read([plain(0, text="“𝐆𝐨𝐨𝐝 morning, it’s late”")])
    assert (record.post.text, record.post.words) == ("“𝐆𝐨𝐨𝐝 morning, it’s late”", "Good morning, it's late")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["'", "'", " ", " ", "it", "s", "so late", '"', ">", "\n", "lol"])).map("".join))
def test_curly_and_straight_apostrophes_give_the_same_words(text):
    assert own_words(text.replace("'", "’")) == own_words(text.replace("'", "‘")) == own_words(text)


@pytest.mark.parametrize(
    "piece", ["a@", "@", '"', "“", "„", "> ", ">\n", "ha", '"a b c" ', "<blockquote ", "'a ", "- A\n", "```a b c", "a:"]
)
def test_cleaning_takes_no_time_whatever_the_text(piece):
    started = time.process_time()
    for text in (piece * (20_000 // len(piece)), '"a b c" ' + piece * (20_000 // len(piece))):
        own_words(text)
    assert time.process_time() - started < 1
