# Stands in for the functions of `OS` and `Time` that ask the machine, and for `randomize()`.
extends Reference

const UPTIME_AT_EPOCH = -1700000000


static func keep_seed() -> void:
	pass


static func get_unix_time_from_system() -> float:
	var world = Engine.get_meta("migrator")
	world.was_read = true
	return float(world.now)


static func get_unix_time() -> int:
	return int(get_unix_time_from_system())


static func get_system_time_secs() -> int:
	return get_unix_time()


static func get_system_time_msecs() -> int:
	return int(round(get_unix_time_from_system() * 1000))


static func get_ticks_msec() -> int:
	return get_system_time_msecs() + UPTIME_AT_EPOCH * 1000


static func get_ticks_usec() -> int:
	return get_ticks_msec() * 1000


static func get_datetime(utc = false) -> Dictionary:
	return _fields(["year", "month", "day", "weekday", "dst", "hour", "minute", "second"], utc)


static func get_date(utc = false) -> Dictionary:
	return _fields(["year", "month", "day", "weekday", "dst"], utc)


static func get_time(utc = false) -> Dictionary:
	return _fields(["hour", "minute", "second"], utc)


static func get_time_zone_info() -> Dictionary:
	# Windows would give the developer's zone, whatever TZ says.
	if OS.get_environment("TZ") == "UTC" or OS.get_name() == "Windows":
		return {"bias": 0, "name": "UTC"}
	return OS.get_time_zone_info()


static func get_datetime_dict_from_system(utc = false) -> Dictionary:
	return get_datetime(utc)


static func get_date_dict_from_system(utc = false) -> Dictionary:
	return get_date(utc)


static func get_time_dict_from_system(utc = false) -> Dictionary:
	return get_time(utc)


static func get_time_zone_from_system() -> Dictionary:
	return get_time_zone_info()


static func get_date_string_from_system(utc = false) -> String:
	return "%04d-%02d-%02d" % _fields(["year", "month", "day"], utc).values()


static func get_time_string_from_system(utc = false) -> String:
	return "%02d:%02d:%02d" % get_time(utc).values()


static func get_datetime_string_from_system(utc = false, use_space = false) -> String:
	return get_date_string_from_system(utc) + (" " if use_space else "T") + get_time_string_from_system(utc)


static func get_system_dir(kind, _shared_storage = true) -> String:
	var names = ["Desktop", "DCIM", "Documents", "Downloads", "Movies", "Music", "Pictures", "Ringtones"]
	var folder = OS.get_environment("HOME").replace("\\", "/").plus_file(names[kind])
	var _made = Directory.new().make_dir_recursive(folder)
	return folder


static func _fields(names, utc) -> Dictionary:
	var offset = 0 if utc else get_time_zone_info().bias * 60
	var all = OS.get_datetime_from_unix_time(get_unix_time() + offset)
	var chosen = {}
	for name in names:
		chosen[name] = all.get(name, false)
	return chosen
