local index, size = unpack(ARGV)
local chunk = redis.call('HGET', PAYLOAD, index)
if chunk and #chunk ~= math.min(CHUNK, size - index * CHUNK) then
  -- Without the damaged chunk, the payload counts as lost and can be restored.
  redis.call('HDEL', PAYLOAD, index)
  return false
end
return chunk
