-- An ACL may forbid the command.
local time = redis.pcall('TIME')
return not time.err and time
