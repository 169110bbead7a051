local name, read_version, version, document, level, agents, due, now, lifetime, max_sessions = unpack(ARGV)
local key = session_key(name)
local current = is_live(key, now) and redis.call('HGET', key, 'version') or ''
if current ~= read_version then return 0 end
if current == '' then
  -- An expired session of this name must not pass its reports to the new one.
  drop_session(name)
  while redis.call('ZCARD', caller_sessions(name)) >= tonumber(max_sessions) do
    drop_session(redis.call('ZRANGE', caller_sessions(name), 0, 0)[1])
  end
end
redis.call('HSET', key, 'document', document, 'version', version, 'level', level, 'agents', agents)
set_expiry(key, now, lifetime)
redis.call('ZADD', SESSIONS, integer(now + lifetime), name)
redis.call('ZADD', caller_sessions(name), integer(now + lifetime), name)
if due == '0' then redis.call('ZREM', DUE, name) else redis.call('ZADD', DUE, due, name) end
return 1
