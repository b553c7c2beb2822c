"""Pure helpers: hosts and URLs, dates, languages, sentences, tokens."""
