# Has the verifier's command judge a connection.
extends Reference


static func allows(protocol, host, port) -> bool:
	var is_address = host.is_valid_ip_address()
	if not (host in ["localhost", "0.0.0.0", "::1"] or (is_address and host.begins_with("127."))):
		print("migrator gives a game no network but loopback, so not ", host)
		return false
	var check = parse_json(OS.get_environment("MIGRATOR_PORT_CHECK"))
	var printed = []
	if OS.execute(check.pop_front(), check + [protocol, str(int(port))], true, printed) == 0:
		return true
	print(printed[0])
	return false


static func allows_host(host, port, ssl) -> bool:
	var usual = 443 if ssl or host.to_lower().begins_with("https:") else 80
	return allows("tcp", host.split("://")[-1], usual if port < 0 else port)


static func allows_url(url) -> bool:
	var pattern = RegEx.new()
	var _compiled = pattern.compile("(?i)^(?:\\w+?(s?)://)?(?|\\[(.*?)\\]|([^/:?]*))(?::(\\d+))?")
	var found = pattern.search(url)
	return allows_host(found.get_string(2), int(found.get_string(3)) if found.get_string(3) else -1, found.get_string(1))
