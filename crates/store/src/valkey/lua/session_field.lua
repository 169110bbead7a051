local values = {}
for at = 2, #ARGV do values[at - 1] = redis.call('HGET', session_key(ARGV[at]), ARGV[1]) end
return values
