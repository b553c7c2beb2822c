return redis.call('SET', KEYS[1], 1, 'PX', 5000)
