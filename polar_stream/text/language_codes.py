"""The codes that `languages` takes. They are listed, since asking the detector would mean loading it."""

import re
from collections.abc import Sequence

from polar_stream.errors import PolarError

ANY = "any"
_DETECTED = """
ace af am an ar as az ba bcl be bg bn br bs ca crh cs cy da de dz el en eo es et eu ext fa fi fo fr fuv fy ga gcf gcr gd
gl gn gom grc gu guw ha he hi hr ht hu hy id ig is it ja jv ka kab kik kk km kn ko ku ky la lb lg lij ln lo lt ltg lv mg
mk ml mn mr ms mt my ne nl nn no nso oc om or pa pl ps pt qu ro ru rw sa sdh se si sk sl sn so sq sr st sv sw ta te tg
th tk tl tr tt ug uk ur uz vec vi vo wa xh yo zh zu
"""
# Stores may name these, and scripts such as xx-Tfng, though the detector does not know them.
_UNDETECTED = """
aa ab ak ay bh bi bo ceb chr co crs dv ee fj gaa gv haw hmn ia ie ik iu kha kl kri ks lif loz lua luo mfe mi na new nr
ny os pam raj rm rn sco sd sg sm ss su syr ti tlh tn to ts tum tw ve war wo xxx yi za zzb zze zzh zzp
"""
_SCRIPT = re.compile("xx-[A-Z][a-z]{3}")
DETECTED = frozenset(_DETECTED.split())
# The detector's varieties of a language, and the codes that stores may hold.
_SAME = {"pcm": "en", "ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh", "hbo": "he", "uzs": "uz", "gug": "gn"}
_SAME |= {"iw": "he", "jw": "jv", "zh-Hant": "zh", "sr-ME": "sr"}


def usual_code(code: str) -> str:
    return _SAME.get(code, code)


def check_languages(languages: Sequence[str]) -> None:
    codes = {ANY, *DETECTED, *_UNDETECTED.split()}
    if not languages or not all(usual_code(code) in codes or _SCRIPT.fullmatch(code) for code in languages):
        raise PolarError(f"languages are codes such as en and fr, or {ANY}; not {', '.join(languages) or 'none'}")
