"""The words that `intent` looks for: English, Indonesian, then a few from other languages.

Each is a regular expression over whole words of a query that is in lower case, has single spaces
and has lost its punctuation, apostrophes aside.
"""

# Words that carry no subject.
STOP = """
a about after again all also am an and any anything are aren't as at be been before being both
but by can can't could did didn't do does doesn't doing don't each for from get gets give go goes
going got had has have having he her here him his how how's i i'd i'll i'm i've if in into is
isn't it it's its just know let let's like long many may me might mine more most much must my need
no not of off often on one or our out over please say says she should show so some something such
take tell than that that's the their them then there there's these they this those to too up us
use very want was we we're we've were what what's when when's where where's which while who who's
whom whose why will with won't would you you're you've your
ada adalah aja akan aku anda apa apakah atas atau bagaimana bagi banget belum berapa bisa buat
dalam dan dari deh dengan di dia dimana dong gak gimana gua gue ini itu jadi juga kah kalau kami
kamu kan kapan ke kenapa kita kok lagi lah lama mana mau mengapa mereka nggak nih nya oleh pada
saja sama saya siapa sih soal sudah tak tentang tidak tolong tuh udah untuk ya yang yg
el la los las de del que qué en y es un una der die das und ist wie ein eine le les du des et est
"""

# A message is small talk when it is made of these and of STOP alone.
PLEASANTRIES = (
    r"hi+|hello+|hey+a?|hiya|howdy|yo|sup|greetings|welcome|bye(?: bye)?|goodbye|cya|take care"
    r"|(?:good )?(?:morning|afternoon|evening)|good ?(?:night|day|luck|job|one|point|idea|work)"
    r"|thanks?|thx|ty|cheers|appreciated?|a (?:lot|bunch|million)|sorry|apologies|my bad|oops"
    r"|ok(?:ay)?|k|alright|right|sure|yes|yeah|yep|yup|nope|nah|maybe|fine|well|oh|ah|um+|hm+|wow"
    r"|lo+l|lmao|(?:ha|he|hi|wk){2,}[hw]?|ugh|never ?mind|nvm|no (?:problem|worries)|forget it"
    r"|good|great|nice|cool|awesome|amazing|perfect|excellent|brilliant|lovely|funny|interesting"
    r"|help(?:s|ed|ful)?|sounds|makes sense|i see|understood|understand|agreed?|exactly|indeed"
    r"|wrong|correct|try|continue|carry on|keep going|go ahead|stop|wait|hold on|done|test(?:ing)?"
    r"|(?:see|talk to|catch) (?:you|ya)(?: later| soon| tomorrow)?|(?:to )?meet you|really|bit"
    r"|have an? \w+ (?:day|night|weekend|evening|one)|happy (?:new year|birthday|holidays|\w+day)"
    r"|merry christmas|congrat\w+|love you|miss you|you're (?:the best|\w+)|friend|buddy|mate"
    r"|how(?:'s| is| was| are| have)(?: you| it| things| life| your \w+)"
    r"(?: been| doing| going| feeling)?(?: today| tonight| lately)?|what's new|whats up"
    r"|your (?:name|favou?rite \w+)|who (?:made|built|created) you|yourself"
    r"|are you (?:an? )?(?:robot|bot|human|real|ai|alive|there|awake|sure)"
    r"|(?:i'm|im|i am|i feel|i had an?)(?: feeling| so| very| really| a bit| a little| kind of)* "
    r"(?:bored|tired|sad|happy|lonely|stressed|exhausted|sleepy|hungry|back|excited|down|great"
    r"|good|fine|(?:long|rough|bad|great|good) day)(?: today| tonight| now)?"
    r"|halo+|hai+|hei|selamat \w+|pagi|siang|sore|malam|(?:apa|gimana) kabar(?:mu|nya)?(?: hari ini)?"
    r"|terima ?kasih|makasih|trims|banyak|sama sama|maaf|permisi|oke|sip|siap|baik(?:lah)?|iya"
    r"|mantap|keren|bagus|lucu|betul|benar|paham|mengerti|lanjut(?:kan)?|sampai (?:jumpa|nanti|besok)"
    r"|dadah|ass?alamu'? ?alaikum|bantu(?:an(?:nya)?)?|kak|bro|min|namamu|nama kamu|lagi ngapain"
    r"|(?:capek|bosan|bosen|sedih|senang|ngantuk|lapar|gabut)(?: banget| sekali)?(?: hari ini)?"
    r"|hola|buen[oa]s \w+|(?:muchas )?gracias|adi[oó]s|c[oó]mo est[aá]s|qu[eé] tal"
    r"|hallo|guten? \w+|danke(?: schön| sehr)?|vielen dank|tschüss|wie geht'?s|wie geht es dir"
    r"|bonjour|bonsoir|salut|merci(?: beaucoup)?|au revoir|(?:comment )?ça va|ciao|grazie|olá"
    r"|obrigad[oa]|привет|спасибо|مرحبا|شكرا|こんにちは|おはよう\w*|ありがとう\w*|你好|谢谢|안녕하세요|감사합니다"
)

# Work that a model does by itself.
CREATIVE = (
    r"(?:tell|write|give|make up|compose)(?: me| us)? (?:an?|another) (?:\w+ )?"
    r"(?:joke|poem|haiku|story|limerick|riddle|song)"
    r"|(?:buat(?:kan|in)?|tulis(?:kan)?|ceritakan|bikin(?:in)?)(?: aku| saya)?(?: sebuah)? "
    r"(?:puisi|pantun|lelucon|dongeng|cerpen)"
)

_RECORDS = (
    r"notes?|notebook|journal|diary|to ?dos?|to ?do list|tasks?|lists?|calendar|schedule|agenda"
    r"|documents?|docs?|files?|drafts?|e ?mails?|inbox|messages?|memos?|bookmarks?|reminders?"
    r"|meetings?|appointments?|conversations?|chats?|discussions?|entry|entries|transcripts?"
    r"|minutes|plans?|goals?|projects?|deadlines?|priorities|ideas?|essay|report|presentation"
    r"|stand ?up|sync|retro|call|1 (?:on )?1|one on one|summary|highlights|recordings?"
)
_SAID = (
    r"say|said|tell|told|write|wrote|written|mention(?:ed)?|discuss(?:ed|ing)?|talk(?:ed|ing)?"
    r"|decided?|agreed?|noted?|saved?|jot(?:ted)?|record(?:ed)?|bookmark(?:ed)?|upload(?:ed)?"
    r"|ask(?:ed)?|promised?|shared?|sent|send|attached|pasted|logged|planned|recommend(?:ed)?"
)
_CATATAN = (
    r"catatan|jurnal|diari|buku harian|jadwal|agenda|tugas|daftar|dokumen|berkas|file|draf|email"
    r"|pesan|rapat|meeting|obrolan|percakapan|diskusi|rencana|target|proyek|notulen|ide|janji"
)
_AKU = r"saya|aku|gue|gua|gw|kita|kami"

# The user's records or shared past, named outright. These outweigh any sign of news.
OWN_RECORDS = (
    rf"(?:my|our) (?:[\w']+ ){{0,2}}(?:{_RECORDS})"
    rf"|(?:i|we|i've|we've)(?: have| had| were| was| ever| just| last| already)* (?:{_SAID})"
    r"(?<!i say)(?<!i tell)(?<!i write)(?<!i ask)(?<!i save)(?<!i send)(?<!i share)(?<!i talk)"
    rf"|(?:did|have|had) (?:i|we) (?:\w+ )?(?:{_SAID})|did you (?:just )?(?:{_SAID}|suggest)"
    r"|you (?:just )?(?:said|told|mentioned|suggested|recommended|wrote|gave)"
    r"|(?:do you|you) (?:remember|recall)|(?:know|remember) about me"
    r"|(?:did|has) (?:[\w']+ ){1,3}(?:tell|told|send|sent|give|gave|owe|ask|email|text|promise) me"
    r"|(?:this|these|that|attached|uploaded|above|following) (?:documents?|docs?|files?|pdfs?"
    r"|notes?|text|transcript|paragraph|spreadsheet|attachment|e ?mail)|the (?:above|attachment)"
    r"|(?:in|from|to|through|summari[sz]e|search|check) the (?:\w+ )?(?:notes|documents?|docs"
    r"|transcript)(?! (?:of|for|app))|action items|(?:shopping|grocery|to ?do|packing) list"
    rf"|(?:{_CATATAN})(?:ku|(?: \w+){{0,2}} (?:{_AKU}))|(?:dokumen|file|berkas|teks|catatan) "
    r"(?:ini|itu|tersebut|di atas|terlampir)|(?:di|dari|menurut) (?:catatan|notulen)"
    rf"|(?:{_AKU}) (?:\w+ )?(?:(?:mem)?bahas|(?:mem)?bicarakan|(?:ng)?omong(?:in)?|ngobrol(?:in)?"
    r"|(?:ng)?obrolin|diskusi(?:kan)?|putuskan|sepakati|catat|tulis|simpan|bilang|cerita(?:kan)?)"
    r"|ku(?:tulis|catat|simpan)|(?:kamu|kau) (?:masih )?(?:ingat|inget|bilang)|masih ingat"
    r"|mis (?:notas|apuntes|tareas)|hablamos|meinen? (?:notizen|termine|aufgaben)"
    r"|haben wir (?:\w+ ){0,3}besprochen|mes (?:notes|tâches)|minhas notas|мои\w* замет\w+"
    r"|\w*(?:我的笔记|私のメモ)\w*"
)

# Asking how to do something, or what is wrong: "my" then names a thing like everyone else's.
ADVICE = (
    r"how (?:do|can|could|should|would) (?:i|we|you)(?! (?:say|feel) about)|how to|best way"
    r"|should (?:i|we)|can i(?! see)|what can i|what do i (?:need(?! to (?:do|follow|finish|buy))|do)"
    r"|do i need (?:an?|to have)|why (?:is|does|do|are|won't|can't|isn't|doesn't) (?:my|our|i)"
    r"|won't|not working|doesn't work|isn't working|keeps \w+ing|stopped \w+ing|fix|error|broken"
    r"|is it (?:safe|normal|legal|ok|okay)|my rights|tips|near me|affects?|affected|worth"
    r"|(?:best|good|recommend\w*) (?:\w+ ){1,3}for (?:my|our)|compatible|eligible"
    r"|our (?:sun|moon|planet|galaxy|solar system|universe|bod(?:y|ies)|brains?|ancestors)"
    r"|(?:bagaimana |gimana )?cara(?:nya)?|kenapa|mengapa|(?:tidak|gak|nggak|ga) (?:mau|bisa)"
    r"|rusak|sebaiknya|bolehkah|rekomendasi|laku|terdekat"
)

# Questions that only the user's own life can answer.
OWN_LIFE = (
    r"(?:did|have|had|was|were) (?:i|we)(?! (?:miss|learn from|evolve|land|discover|as))"
    r"|(?:what|when|where|who|which|how)(?:'s|s| [\w']+){0,4}? (?:my|our)"
    r"|(?:is|are|was|were|did|has|have|does) (?:my|our)"
    r"|(?:do|will) (?:i|we) (?:still )?(?:have(?! to)|owe|own|live|like|usually)"
    r"|am i (?:free|busy|meeting|seeing|booked|supposed|working|on track|doing|going)"
    r"|(?:are|when are|where are) we (?:meeting|going|staying|leaving|flying|having|on)"
    r"|(?:show|list|find|summari[sz]e|recap|review|check|read|open|pull up|rewrite|edit|proofread)"
    r"(?: [\w']+){0,3} (?:my|our)|remind me (?:to|about|of)|about myself|who am i"
    r"|(?:the|that) (?:\w+ ){1,2}(?:i|we) (?:\w+ed|met|read|saw|bought|made|went|had|took|got)"
    r"|i (?:need|have|meant|was supposed) to (?:do|follow up|finish|call|buy|prepare)"
    r"|(?:mom|mum|dad|mother|father|wife|husband|grandma|grandpa|boss)'s"
    r"|(?:tasks?|assignments?|homework) (?:\w+ ){0,2}(?:due|overdue|left|pending)"
    r"|(?:the|last|yesterday's|today's|morning's|week's|\w+day's|team) "
    r"(?:stand ?up|meeting|sync|retro|call)(?! of)"
    rf"|(?:apa|kapan|siapa|berapa|mana|dimana|apakah|sudahkah|kemarin|tadi)(?: \w+){{0,4}} (?:{_AKU})"
    rf"|(?:{_AKU}) (?:\w+ ){{0,3}}(?:kemarin|tadi|pernah|ngapain|(?:minggu|bulan) lalu)"
    rf"|\w+ (?:{_AKU})(?: \w+){{0,3}} (?:apa|kapan|siapa|berapa|mana|dimana)"
    r"|\w{3,}(?<!berla)(?<!pela)(?<!perila)(?<!menga)(?<!malu)(?<!sudo)(?<!hai)(?<!ota)(?<!bang)ku"
    r"|ingatkan|ingetin|(?:hasil|isi|keputusan) (?:rapat|meeting)(?: kemarin| tadi|$)"
)

# Openings that address the assistant and say nothing about whose question it is.
PREAMBLE = (
    rf"(?:{_AKU}) (?:mau|ingin|pengen|pingin|perlu) (?:tahu|tau|tanya|cari|belajar|beli)"
    rf"|(?:carikan|cariin|kasih tahu|kasih tau|beri tahu|beritahu|bantu) (?:{_AKU})"
    r"|(?:can|could|may) i ask|(?:can|could|would) you tell me|(?:i|we) (?:want|would like) to know"
    r"|i was wondering|i wonder(?:ed)?|(?:have|did) you (?:hear|heard|see|seen)"
)

# Public happenings, whose answer changes from week to week.
NEWS = (
    r"news|headlines?|breaking|trending|viral|current (?:events|affairs)|weather|forecast"
    r"|(?:will it|going to|is it) (?:rain|snow)(?:ing)?|traffic|outages?|is \w+ down|strikes?"
    r"|elections?|polls?|referendum|ceasefire|sanctions|tariffs?|protests?|shutdown|summit"
    r"|earthquake|hurricane|typhoon|wildfires?|flood(?:s|ing)|outbreak|eruption|death toll"
    r"|who won|who(?:'s| is) (?:winning|leading)|(?:the|live|final) scores?|standings|fixtures"
    r"|playoffs?|match|nominees|box office|release date|tour dates|layoffs|earnings|ipo|recession"
    r"|inflation rate|interest rates?|stock markets?|markets|fed|fomc|ecb|congress|senate"
    r"|parliament|supreme court|white house|lawsuit|verdict|scandal|resign(?:s|ed)|cve"
    r"|berita|kabar (?:terbaru|terkini)|terkini|cuaca|gempa|banjir|erupsi|macet|pemilu|pilkada"
    r"|pilpres|demo di|skor|klasemen|pertandingan|timnas|ihsg|dpr|kebakaran"
    r"|noticias|not[ií]cias|nachrichten|wetter|actualités?|météo|notizie|новости|погода|أخبار|뉴스"
    r"|\w*(?:ニュース|新闻|新聞|天気|天气)\w*"
)

# Words that tie any subject to the present.
RECENT = (
    r"today(?:'s)?|tonight(?:'s)?|yesterday(?:'s)?|tomorrow(?:'s)?|now|nowadays|these days|lately"
    r"|(?:this|last|next|past) (?:night|morning|week|weekend|month|quarter|season|year)(?:'s)?"
    r"|latest|newest|recent(?:ly)?|currently|(?:the|a) current|upcoming|ongoing|so far|yet|the next"
    r"|the new|updates? (?:on|about)|(?:is|are) (?:[\w']+ ){1,5}still|happening|going on|status of"
    r"|situation in|announce[ds]?|announcement|just (?:released|launched|came out)|catch me up"
    r"|hari ini|kemarin|besok|sekarang|saat ini|tadi malam|semalam|terbaru|terakhir|baru baru ini"
    r"|(?:minggu|pekan|bulan|tahun|malam|musim) (?:ini|lalu|depan)|yang terjadi|perkembangan"
    r"|hoy|ayer|últim[ao]s|heute|gestern|aktuelle?[nrs]?|aujourd'hui|demain|hoje|oggi|сегодня|اليوم"
    r"|\w*(?:今日|今天|最新|昨日|昨天)\w*"
)
