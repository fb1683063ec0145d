"""word2vec's family on a GPU. A team is the block of threads that trains one stretch of text."""
