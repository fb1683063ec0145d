"""word2vec's family: windows over a text, trained on threads, in rounds or on Ray."""
