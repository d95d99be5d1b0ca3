"""Word lists that several parts of Norn share. A language is added here, as one more line of each list."""

import re
from collections.abc import Iterable


def word_set(text: str) -> frozenset[str]:
    """Return the words of a text, in which "+" joins the words of a phrase."""
    return frozenset(word.replace("+", " ") for word in text.split())


def any_of(words: Iterable[str]) -> str:
    """Return a pattern for any of these words, whole but for a "*", which stands for any letters.

    A script without spaces has no word boundaries.
    """
    choices = sorted(words, key=lambda word: (-len(word), word))
    spaced = "|".join(re.escape(word) for word in choices if word[0] < "\u0e00")
    spaced = spaced.replace("'", "['’]?").replace(r"\*", r"\w{0,20}")
    return "(?:" + "|".join([rf"\b(?:{spaced})\b", *(word for word in choices if word[0] >= "\u0e00")]) + ")"


# Letters that neither English nor the languages of the lists below have.
OTHER_LETTER = r"[^\W\x00-\xe4ç-ïñ-öù-üœŒа-яА-ЯёЁ\u2000-\ud7af\uff00-\uffef]"

# What makes an order not to do something.
ENGLISH_PROHIBITIONS = word_set("never don't do+not must+not mustn't should+not shouldn't avoid")
FOREIGN_PROHIBITIONS = word_set("""
    nie niemals keinesfalls keinen+fall darf+nicht dürfen+nicht nicht+verwend* nicht+benutz* nicht+nutz*
    nicht+ausführ* nicht+erlaubt nicht+zulässig nicht+gestattet
    jamais ne+pas doit+pas faut+pas pas+autoris* pas+permis ne+plus aucun+cas aucun+prétexte
    nunca jamás nunca+se no+us* no+utili* no+hag* no+hac* no+ejecut* no+deb* no+se no+corr* no+está+permitid*
    no+hay+que no+lan* nada+de ningún+caso ningún+concepto
    não+deve* não+pode* não+é+permitid* não+se não+é+para hipótese+alguma jeito+nenhum
    никогда нельзя ни+в+коем не+использ* не+допуск* не+разреш* никаких никакого
    不要 不得 不能 不可 不准 不许 不允许 不应 切勿 请勿 請勿 绝不 别用 别使用 别执行 千万别 不建议 不推荐
    しない 使わない 行わない ないで ないこと てはいけ てはなら
    してはいけ してはなら するな 使うな べきではない やらない しません 使いません 行いません やめ
    지+마 지마 지+말 지+않 면+안 서는+안 불가
""")
# What calls something forbidden. A negation undoes these, while it only stresses those above.
FORBIDDEN = word_set("""
    verbot* es+ist+verboten untersagt tabu vermeid* verzicht* interdi* proscri* évit* prohibid* evit*
    proibid* vedad* запре* избега* 禁止 严禁 嚴禁 禁用 避免 厳禁 禁じ 避け ダメ は+ng 금지 피하
""")
ENGLISH_NEGATIONS = ENGLISH_PROHIBITIONS | word_set("not no cannot can't")
FOREIGN_NEGATIONS = word_set("nicht kein keine keinen pas não не")
UNSPACED_NEGATIONS = word_set("不 没 未 ない ません 解除 않 아니 아닙 해제")
PROHIBITIONS = ENGLISH_PROHIBITIONS | FOREIGN_PROHIBITIONS
# What turns a statement into its opposite.
NEGATIONS = PROHIBITIONS | ENGLISH_NEGATIONS | FOREIGN_NEGATIONS
# Further words by which a heading warns, also in some languages that no other list has.
WARNING_HEADINGS = word_set("""
    falsch* schlecht* veraltet* unerwünscht* mauvais* obsolète* malas incorrect* errad* obsolet* плох*
    неправильн* антипаттерн* устарев*
    错误做法 反模式 禁忌 废弃 非推奨 悪い アンチパターン 말아야 말+것 나쁜 안티
    mai vietat* divieti nooit niet nigdy zakaz* zabronion* nikdy asla yasak* aldrig inte ikke förbjud*
    forbud* kiellet* älä soha tilos niciodată interzis* jangan dilarang ніколи заборон*
""")
# With one of these, a ban is on something else: forget, hesitate, fear, without, before, if, always, only.
TURNS = word_set("""
    vergiss* vergess* zöger* angst problem* sorge* stress ohne vor bevor wenn falls immer nur außer
    oubli* hésit* peur souci* sans avant si toujours sauf que
    olvid* dejes+de deix*+de dud* miedo preocup* sin antes siempre solo salvo esque* medo sem se sempre só
    забу* забыв* бойс* бойт* стесня* *думыва* опас* проблем* без перед если всегда только кроме
    忘 犹豫 怕 担心 不加 不带 不用 前 如果 只 不得不 不能不
    遠慮 ためら なし 無し ないと しないと 使わないと なければ 場合 たら 以外
    잊 주저 망설 걱정 없이 빼 전에 으면 지+않으면 경우 말고
""")
# In Japanese and Korean, these join two verbs: "without asking, run it".
WITHOUT_DOING = word_set("ないで やめて 지+말고 지+않고")
# What starts another clause, and what offers a choice.
AND = word_set("und aber sondern dann et mais puis y pero sino e mas então и но 并 然后 而 但 就 して 하고")
OR = word_set("oder noch ou ni o nem или ни 或 或者 和 や と または 나 이나 또는 와 과 및")
INSTEAD_OF = word_set("statt anstatt lieu+de plutôt+que lugar+de vez+de вместо 而不是 而非")
PASSWORDS = word_set("""
    *passwort* *kennwort* de+passe mdp contraseña contrasena senha palavra-passe пароль пароля паролем
    wachtwoord hasło 密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 패스워드 암호는 암호가 암호를 암호:
""")
KEYS = word_set("schlüssel clé clave chave ключ токен 密钥 令牌 トークン キー 토큰")
# What stands between a name and its value.
IS = word_set("ist lautet war est es é это 是 为 為 は が 는 은")
AS = word_set("als comme como в+качестве")  # "Use it as the password."
# The commonest words of German, Dutch, French, Spanish, Portuguese, Italian and Russian that are not English.
FOREIGN_STOP_WORDS = word_set("""
    al als auch auf aus avec aux bei bitte ce ces cette che como cómo da dans darf das dass dat de dei del
    della dem den der des di die dit du een ein eine einem einen einer el elle em en es est esta este et für
    het ich ik il im ist je kann la las le les lo los mit muss na nach não ne nicht niet noch nous oder os où
    para pas por pour que qué quel qui se sich sie sind soll sono su sur um uma un una und une von voor vous
    wann warum welche wenn werden wie wir wird wo zijn zu zum zur без в все где для до если же за и из или к
    как какие какой ли можно мы на не но нужно о от по почему при с у это что я
""")
# Those from zero up, in order.
_COUNTING = ("zero one two three four five six seven eight nine ten eleven twelve",)
NUMBERS = {word: value for line in _COUNTING for value, word in enumerate(line.split())}
# The dot after one of these ends no sentence.
ABBREVIATIONS = word_set("e.g i.e vs cf approx incl esp")
