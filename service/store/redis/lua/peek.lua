--include _base
return mend('HGET', KEYS[1], 'value') or ''
