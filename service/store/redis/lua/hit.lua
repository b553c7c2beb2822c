-- KEYS: a caller's window. ARGV: its length in ms. Replies with the hits and the ms left.
local window, left = tonumber(ARGV[1]), redis.call('PTTL', KEYS[1])
if left > 0 and left <= window then
  local hits = redis.pcall('INCR', KEYS[1])
  if type(hits) == 'number' and hits > 0 then return {hits, left} end
end
redis.call('SET', KEYS[1], 1, 'PX', ARGV[1])
return {1, window}
