"""font.py PATH: writes a font in which a Chinese, a Japanese and a Korean character are black squares."""

import sys

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

pen = TTGlyphPen(None)
pen.moveTo((0, 0))
for corner in ((0, 1000), (1000, 1000), (1000, 0)):
    pen.lineTo(corner)
pen.closePath()
font = FontBuilder(1000, isTTF=True)
font.setupGlyphOrder([".notdef", "square"])
font.setupCharacterMap(dict.fromkeys((0x4E2D, 0x3042, 0xD55C), "square"))
font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
font.setupHorizontalMetrics({".notdef": (1000, 0), "square": (1000, 0)})
font.setupHorizontalHeader(ascent=1000, descent=0)
font.setupNameTable({"familyName": "Squares", "styleName": "Regular", "psName": "Squares"})
font.setupOS2()
font.setupPost()
font.save(sys.argv[1])
