local hash, form, result, lifetime = unpack(ARGV)
local first = redis.call('HGET', form_key(hash), 'form')
if not first then
  redis.call('HSET', form_key(hash), 'form', form, 'result', result)
  redis.call('PEXPIRE', form_key(hash), lifetime)
end
return first
