local now, lifetime, touch_interval = unpack(ARGV, 1, 3)
local forms = {}
for at = 4, #ARGV do
  local key = form_key(ARGV[at])
  local form, result = unpack(redis.call('HMGET', key, 'form', 'result'))
  if form and redis.call('PTTL', key) < lifetime - touch_interval then
    -- The form is still returned: a failed renewal must not change a model's history.
    redis.pcall('PEXPIRE', key, lifetime)
  end
  forms[at - 3] = form and { form, (result ~= '' and not has_result(result, now)) and 1 or 0 }
end
return forms
