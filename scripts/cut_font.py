"""Take the proportional face out of WenQuanYi Micro Hei: python scripts/cut_font.py WQY-MICROHEI.ttc"""

import sys

from fontTools import subset
from fontTools.ttLib import TTFont

from monitor import data

if __name__ == "__main__":
    font = TTFont(sys.argv[1], fontNumber=0, recalcTimestamp=False)
    subsetter = subset.Subsetter(subset.Options(hinting=False, name_IDs=["*"], notdef_outline=True, layout_features=[]))
    subsetter.populate(unicodes=font.getBestCmap())
    subsetter.subset(font)
    font.save(data.path("wqy-microhei.ttf"))
