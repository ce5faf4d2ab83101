"""Cut the font that HTML reports carry from Latin Modern Math.

pip install fonttools brotli
python scripts/subset_math_font.py "$(kpsewhich latinmodern-math.otf)"
"""

import sys
from pathlib import Path

from fontTools import subset

TARGET = Path(__file__).parent.parent / "symbayes" / "render" / "templates" / "math.woff2"
NAME = "SymbayesMath"  # the font's licence asks that a derived font take another name
CHARACTERS = (
    "20-7e,a0,ac,af,b1,b7,d7,2c6,2dc,302-304,391-3a9,2026,2032,2061,203e,"  # text, accents, upright Greek
    "210e,2115,211b,211d,2124,1d434-1d467,1d6fc-1d71b,1d5b3,"  # italic and other letters
    "2192,27f9-27fa,2200,2202,2205,2208-2209,220f,2211-2212,2216-2217,221a,221e,2223,2227,2229-222b,"
    "223c,2248,2260,2264-2265,2276-2277,22c5,22ee-22f1,2308-230b"
)


def main(source: str) -> None:
    options = subset.Options(layout_features=[], hinting=False, flavor="woff2")
    font = subset.load_font(source, options)
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=subset.parse_unicodes(CHARACTERS))
    subsetter.subset(font)
    for record in font["name"].names:
        if record.nameID in (1, 3, 4, 6):
            record.string = NAME
    font["CFF "].cff.fontNames = [NAME]
    subset.save_font(font, str(TARGET), options)


if __name__ == "__main__":
    main(*sys.argv[1:])
