"""The ways in which a newer OpenAPI or JSON schema would break a program that was written against an older one."""

NO_HIGHER = ("minimum", "exclusiveMinimum", "minLength", "minItems")
NO_LOWER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def api_breaks(old, new):
    old, new = inlined(old["paths"], old), inlined(new["paths"], new)
    for path, methods in old.items():
        for method, was in methods.items():
            where, now = f"{method.upper()} {path}", new.get(path, {}).get(method)
            if now is None:
                yield f"{where} is gone"
                continue
            yield from request_breaks(parameters(was), parameters(now), f"{where} parameters")
            for kind, schema in bodies(was.get("requestBody")).items():
                yield from request_breaks(schema, bodies(now.get("requestBody")).get(kind), f"{where} body")
            for status, response in was["responses"].items():
                if status not in now["responses"]:
                    yield f"{where} no longer answers {status}"
                    continue
                for kind, schema in bodies(response).items():
                    yield from response_breaks(schema, bodies(now["responses"][status]).get(kind), f"{where} {status}")


def request_breaks(old, new, where):
    """Whatever could be sent must still be taken."""
    if new is None:
        yield f"{where} is gone"
        return
    if types(new) and not types(old) <= types(new):
        yield f"{where} takes fewer types"
    old, new = merged(old), merged(new)
    if "enum" in new and not set(old.get("enum", ["anything"])) <= set(new["enum"]):
        yield f"{where} takes fewer values"
    for limit in NO_HIGHER + NO_LOWER:
        if limit in new and (limit not in old or (new[limit] - old[limit]) * (1 if limit in NO_HIGHER else -1) > 0):
            yield f"{where} has a stricter {limit}"
    for name in sorted(set(new.get("required", ())) - set(old.get("required", ()))):
        yield f"{where}.{name} is now required"
    yield from in_children(request_breaks, old, new, where)


def response_breaks(old, new, where):
    """Whatever could be relied on must still come."""
    if new is None:
        yield f"{where} is gone"
        return
    if types(old) and not types(new) <= types(old):
        yield f"{where} may have another type"
    old, new = merged(old), merged(new)
    if "enum" in new and not set(old.get("enum", ())) <= set(new["enum"]):
        yield f"{where} has lost a value"
    for name in sorted(set(old.get("required", ())) - set(new.get("required", ()))):
        yield f"{where}.{name} may be missing"
    yield from in_children(response_breaks, old, new, where)


def in_children(compare, old, new, where):
    for name, schema in old.get("properties", {}).items():
        yield from compare(schema, new.get("properties", {}).get(name), f"{where}.{name}")
    if "items" in old:
        yield from compare(old["items"], new.get("items", {}), f"{where}[]")


def branches(schema):
    return [each for word in ("allOf", "anyOf", "oneOf") for each in schema.get(word, ())]


def types(schema):
    own = schema.get("type", [])
    found = {own} if isinstance(own, str) else set(own)
    return found.union(*map(types, branches(schema)), ["null"] if schema.get("nullable") else [])


def merged(schema):
    """Our schemas branch only to name a component, or to allow null."""
    return {key: value for each in (*map(merged, branches(schema)), schema) for key, value in each.items()}


def parameters(operation):
    listed = operation.get("parameters", ())
    required = [each["name"] for each in listed if each.get("required")]
    return {"properties": {each["name"]: each["schema"] for each in listed}, "required": required}


def bodies(holder):
    return {kind: each["schema"] for kind, each in (holder or {}).get("content", {}).items()}


def inlined(value, document):
    if isinstance(value, list):
        return [inlined(each, document) for each in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("$ref"), str):
        value = document["components"]["schemas"][value["$ref"].rpartition("/")[2]]
    return {key: inlined(each, document) for key, each in value.items()}
