"""Sentences, terms and token counts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.text.sentences import sentence_spans
from service.text.terms import stem, words
from service.text.tokens import count_tokens


def terms(text, language=None):
    return [stem(word, language) for word in words(text)]


WRAPPED = "The committee met twice in the spring and agreed, after a long debate, that\nLondon won."


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained. ", "Did it stop? ", "No!"],
        ["Dr. J. R. Smith of the U.S. Navy paid $3.50 on Jan. 5. ", "He left."],
        ["Use a tool, e.g. Make or os.path.join. ", "Then run it."],
        ['She said "Go." ', "They went.[3][4] ", "It was late."],
        ["1. First item\n", "2. Second item\n\n", "# A heading\n", "text below it"],
        [WRAPPED + " ", "Paris lost."],
        ["今天下雨。", "明天呢？", "他说：“晴天。”", "好。"],
        ["هل جاء؟ ", "نعم جاء. ", "ثم ذهب."],
        ["यह घर है। ", "वह पेड़ है।"],
        ["Шёл дождь. ", "Потом перестал."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    text = "".join(sentences)
    assert [text[a:b] for a, b in sentence_spans(text)] == [s.strip() for s in sentences]


def test_thai_is_cut_at_spaces():
    clause = "แม่น้ำเจ้าพระยาไหลผ่านกรุงเทพมหานครและออกสู่ทะเลที่อ่าวไทยในจังหวัดสมุทรปราการ"
    text = " ".join([clause] * 3)
    assert [text[a:b] for a, b in sentence_spans(text)] == [clause] * 3


@given(st.text("aB1 .!\n\r\t。กข”[]#-", max_size=300))
def test_sentences_leave_out_only_white_space(text):
    pieces = [text[a:b] for a, b in sentence_spans(text)]
    assert all(piece and piece == piece.strip() for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        ("Rotating KEYS", "rotated key", None),
        ("café İstanbul", "cafe\u0301 istanbul", None),
        ("Häuser", "Haus", "de-AT"),
        ("реки", "река", "en"),
        ("الكِتَاب", "كتاب", None),
        ("２０２６ ٢٠٢٦", "2026 2026", None),
        ("keys", "keys", "not a language"),
    ],
)
def test_forms_of_a_word_share_a_term(one, other, language):
    assert terms(one, language) == terms(other, language) != []


def test_unspaced_scripts_become_n_grams():
    assert terms("2024年东京塔 水") == ["2024", "年东", "东京", "京塔", "水"]
    assert terms("ทะเล") == ["ทะเ", "ะเล"]


def test_tokens_are_o200k_and_special_strings_are_text():
    assert count_tokens("") == 0
    assert count_tokens("hello world") == 2
    assert count_tokens("お誕生日おめでとう") == 8  # 9 in cl100k_base
    assert count_tokens("<|endoftext|>") == 7
