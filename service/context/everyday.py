"""Know a personal question that has no "I" or "my": it names nothing that the public knows.

"When is the deadline?" and "did Sarah reply?" make sense only to someone who shares the speaker's
life. The tables are English, then Indonesian.
"""

import re

from service.context.intent_words import STOP
from service.context.phrases import has

# Things of which everyone has their own.
_THINGS = """
note notebook journal diary todo task list calendar schedule agenda document doc file draft email
mail inbox message memo reminder meeting appointment conversation chat discussion transcript minute
plan goal project deadline priority idea presentation slide deck standup sync retro call offsite
kickoff interview workshop session recap summary takeaway step item blocker blocked due overdue
outstanding pending feedback proposal contract invoice receipt bill quote budget expense allowance
order package parcel delivery ticket booking reservation confirmation reference hotel flight trip
itinerary lease rent deposit password wifi code birthday anniversary wedding party dinner lunch
homework assignment exam class lecture prescription checkup groceries grocery shopping errand chore
recipe gift landlord tenant client customer vendor boss manager colleague team dentist doctor vet
plumber electrician mechanic contractor accountant lawyer teacher kid mum mom dad grandma grandpa
catatan jurnal jadwal tugas daftar dokumen berkas draf pesan rapat obrolan diskusi rencana proyek
notulen ide janji tenggat rangkuman ringkasan laporan presentasi kontrak tagihan anggaran pesanan
paket tiket sewa kontrakan kos sandi ultah ujian kuliah kerjaan belanja belanjaan cuti klien atasan
bos tim dokter mama papa
"""
# Words that fit any subject, and so name none.
_GENERAL = """
happen happened said told mention mentioned discuss discussed decide decided decision agree agreed
ask asked wanted think thought promise promised send sent reply replied respond answer write wrote
save saved recommend recommended suggest suggested finish finished done start end come came coming
back left leave work working own owner owe assigned responsible charge attend attended meet met
find pull open read list summarise summarize remind need needed supposed planned scheduled booked
key main point detail update status progress outcome thing stuff everything anyone someone else
name number address phone time date day week weekend month morning afternoon evening night today
tonight tomorrow yesterday monday tuesday wednesday thursday friday saturday sunday last next first
earlier later ago still yet already ever lately recently recent latest upcoming now soon
hari minggu bulan besok kemarin tadi nanti lalu depan pagi siang sore malam sekarang terakhir senin
selasa rabu kamis jumat sabtu jam tanggal nomor nama alamat isi hasil poin bilang kata bahas dibahas
kirim minta selesai rangkum ringkas cari lihat tampilkan masih harus
"""
# The public goes by surnames. Names that are also words, places or celebrities are left out.
_FIRST_NAMES = """
aaron adam ahmed aisha alan alex ali alice amanda amy ana andrea andrew andy angela ann anna anne
ben beth bob brian carla carlos carol chen chloe chris claire dan dana daniel dave david diana diego
elena ellen emily emma eric erin eva fatima fiona frank fred gary greg hannah helen henry ian jack
jake james jamie jane jason jeff jen jenny jess jessica jim jo john jon josh juan julia julie karen
katie kelly ken kevin laura lauren leo liam lily linda lisa liz lucas lucy luis luke marco marcus
maria marie martin mary matt maya megan mei melissa mia michael michelle mike nancy natalie
nick nina noah olivia omar pat paul pete peter phil priya rachel rahul raj ravi rebecca rob ryan sam
sara sarah scott sean simon sofia sophie steph steve sue susan tina tom tony wei yuki zoe
adi agus andi ani ayu bambang bayu budi dedi dewi dian dimas dina eko fajar fitri hendra indah joko
lina nur putri rani reza rina rini rizky rudi sari sinta siti tono wati wulan yanto yudi
mum mom dad grandma grandpa
"""
_OWN = frozenset(_THINGS.split())
_EMPTY = frozenset(f"{STOP} {_GENERAL}".split())
_NAMES = frozenset(_FIRST_NAMES.split())
_ENDING = re.compile(r"(?:'s|s|nya|ku)$")
# Without one of these, "flight booking" is a pair of keywords; with the others, it is a kind.
_POINTS = (
    r"the|that|this|these|those|any|anything|wh(?:at|en|ere|o|ich)(?:'s)?|\w+'s|last|next|recap"
    r"|\w+day|tomorrow|apa|kapan|siapa|berapa|mana|ada|\w+(?:nya|ku)|kemarin|tadi|besok"
)
_IN_GENERAL = r"(?:is|are|does|do|what's|for|in) an?|^what (?:is|are) \w+$|apa itu"
_HOUSEHOLD_WORDS = r"who (?:is|was) \w+$|bible|gospel|episode|season|book|movie|film|novel|meaning"


def subject(text: str) -> list[str]:
    """The words of a plain query that could name something public."""
    return [word for word in text.split() if not _is_in(word, _EMPTY) and not _is_in(word, _OWN)]


def points_at_own_thing(text: str) -> bool:
    """As "the deadline" does, and "a deadline" does not."""
    named = any(_is_in(word, _OWN) for word in text.split())
    return named and has(_POINTS, text) and not has(_IN_GENERAL, text)


def names_an_acquaintance(text: str) -> bool:
    """Whether a first name stands without a surname or title: "from Sarah", not "Sarah Snook"."""
    said = ["", *text.split(), ""]

    def is_plain(word: str) -> bool:
        return not word or _is_in(word, _EMPTY) or _is_in(word, _OWN)

    return (
        len(said) > 3
        and not has(_HOUSEHOLD_WORDS, text)
        and any(
            word.removesuffix("'s") in _NAMES
            and is_plain(before)
            and (word.endswith("'s") or (is_plain(after) and after not in ("and", "the", "of")))
            for before, word, after in zip(said, said[1:], said[2:], strict=False)
        )
    )


def _is_in(word: str, table: frozenset[str]) -> bool:
    return word in table or _ENDING.sub("", word) in table
