"""The files of gensim's ``save``, from gensim 3 and 4. gensim is not needed, and no code that a file names is run."""
