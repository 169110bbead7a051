local session, by_expiry, callers_by_expiry, by_due = unpack(KEYS)
local name, read_version, version, document, level, agents, due, now, lifetime = unpack(ARGV)
local current = is_live(session, now) and redis.call('HGET', session, 'version') or ''
-- A cluster's client may repeat a command that it has had to redirect.
if current == version then return 1 end
if current ~= read_version then return 0 end
-- An expired session of this name must not pass its reports to the new one.
if current == '' then redis.call('UNLINK', session) end
redis.call('HSET', session, 'document', document, 'version', version, 'level', level, 'agents', agents)
set_expiry(session, now, lifetime)
redis.call('ZADD', by_expiry, integer(now + lifetime), name)
redis.call('ZADD', callers_by_expiry, integer(now + lifetime), name)
if due == '0' then redis.call('ZREM', by_due, name) else redis.call('ZADD', by_due, due, name) end
return 1
