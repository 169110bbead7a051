local room, now = unpack(ARGV)
make_room(room, now)
for _, name in expired(SESSIONS, now) do drop_session(name) end
