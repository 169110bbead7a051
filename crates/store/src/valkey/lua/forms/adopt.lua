-- Format 1 told a form's last use only by the time that it had left on the server.
local lifetime = ARGV[3]
for at = 4, #KEYS do
  local key, id = KEYS[at], ARGV[at]
  local left = redis.call('PTTL', key)
  if left ~= -2 and not redis.call('ZSCORE', BY_USE, id) then
    -- A server that is out of memory lets a script write only once it has begun to.
    redis.call('PERSIST', key)
    index(key, id, left > 0 and integer(NOW - lifetime + left) or NOW)
  end
end
