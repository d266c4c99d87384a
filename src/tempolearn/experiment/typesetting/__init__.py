"""Text layout: segmentation (ICU), direction (UAX #9), shaping (HarfBuzz) and glyphs (FreeType).

Pillow's text layout is not used, because it depends on a FriBiDi library that its wheels lack.
"""
