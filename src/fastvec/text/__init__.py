"""From files, strings and token lists to arrays of word ids."""
