"""Tables 2 and 3 of Li et al. (2023) on public corpora, and how well `hint` entries repair a tagger.

The figures in the docs are for Few-NERD (Ding et al. 2021), Universal NER's English-EWT (Mayhew et al. 2024), Weibo
NER (Peng and Dredze 2015, revised by He and Sun) and WNUT 2017 (Derczynski et al. 2017).
"""
