local name, read_version, version, document, level, agents, due, now, lifetime, most = unpack(ARGV)
local key = session_key(name)
local current = is_live(key, now) and redis.call('HGET', key, 'version') or ''
if current ~= read_version then return 0 end
if current == '' then
  -- An expired session of this name must not hand its reports on.
  drop_session(name)
  while redis.call('ZCARD', siblings(name)) >= tonumber(most) do
    drop_session(redis.call('ZRANGE', siblings(name), 0, 0)[1])
  end
end
redis.call('HSET', key, 'document', document, 'version', version, 'level', level, 'agents', agents)
keep(key, now, lifetime)
redis.call('ZADD', SESSIONS, whole(now + lifetime), name)
redis.call('ZADD', siblings(name), whole(now + lifetime), name)
if due == '0' then redis.call('ZREM', DUE, name) else redis.call('ZADD', DUE, due, name) end
return 1
