local max_bytes, now = unpack(ARGV)
evict_to(max_bytes, now)
for _, name in expired(SESSIONS, now) do drop_session(name) end
