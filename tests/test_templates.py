"""Templates in HTML: their code keeps its bytes, and each branch is a text of its own."""

import pytest

from tests.documents import lines_of, marked, translated

VALUES = [
    '{{ money(cost, {"unit": "euro"}) }}',
    '{{ "}}" | escape }}',
    "{{{ raw body }}}",
    "{{ end_date }}",
    "{{ default | upper }}",
    '{{- printf "%s <b>" .Title -}}',
    "{% url 'shop' item %}",
    "{!! $user->name !!}",
    "<%= books.length > 1 %>",
    "<?php echo $user->name; ?>",
    '<?= $a["b"] ?>',
    "${user.name}",
    "#{shop name.first}",
    "{$user|upper}",
    "@Html.Raw(item)",
]
BRANCHES = [
    ("{% if a < b %}", "{%- else -%}", "{% endif %}"),
    ("{{#if open}}", "{{else}}", "{{/if}}"),
    ("{{ if .Open }}", "{{- else -}}", "{{ end }}"),
    ("<% if open %>", "<% else %>", "<% end %>"),
    ("<?php if ($a->b): ?>", "<?php else: ?>", "<?php endif ?>"),
    ("{#if open}", "{:else}", "{/if}"),
    ("{if open}", "{else}", "{/if}"),
    ("@if (count($a) > 1) ", " @else ", " @endif"),
    ("@if (open) { ", " } @else { ", " }"),
    ("<#if (a > 1)>", "<#else>", "</#if>"),
    ("[% IF open %]", "[% ELSE %]", "[% END %]"),
    ('<c:when test="${a}">', "</c:when><c:otherwise>", "</c:otherwise>"),
    ('<b v-if="open">', "</b><b v-else>", "</b>"),
]


@pytest.mark.parametrize("code", VALUES)
def test_a_value_is_a_word(code):
    page = f'<p title="a {code} b" class={code}>a {code} b</p>'
    assert translated(page, "html", {"a {w1} b": "{w1} c"}) == (
        f'<p title="{code} c" class={code}>{code} c</p>'
    )


@pytest.mark.parametrize("codes", BRANCHES)
def test_a_branch_ends_a_sentence(codes):
    page = "<p>{}the shop{}the garden{}</p>".format(*codes)
    assert lines_of(page, "html")[0] == "the shop"
    assert translated(page, "html", str.upper) == "<p>{}THE SHOP{}THE GARDEN{}</p>".format(*codes)


@pytest.mark.parametrize(
    "code",
    [
        "{{!-- the card for one {{book}} on the shelf --}}",
        "{{! don't show }}",
        "{{/* a <p> dog */}}",
        "{# a\n<b>dog</b> #}",
        "<%-- a <% dog %> --%>",
        "{% comment %}<p>A dog</p>{% endcomment %}",
        "{% highlight html %}<p>A dog{% endhighlight %}",
        "{% block bodyclass %}wide page{% endblock %}",
        "{% block bodyclass %}{{ block.super }} wide page{% endblock %}",
        "<%= javascript_tag do %>\nif (a <b) show it\n<% end %>",
        "<% run do %>\n$(function() {\n  var a = <%= b %>;\n  a.show();\n});\n<% end %>",
        "<?php echo '<?xml a ?> dog'; // it's ?>",
        "@php $a = 'dog'; @endphp",
        "<?php\n// a dog's <b>\n$a = 1;",
        '<html lang="{{ language }}">',
        '<a {% if a > b %}class="big dog"{% endif %} href="{{ url("a") }}"></a>',
        '<{{ tag }} class="big dog"></{{ tag }}>',
    ],
)
def test_what_holds_no_prose(code):
    assert translated(f"<p>a</p>{code}", "html", marked) == f"<p>«a»</p>{code}"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('<a title="{% if a %}on{% else %}off{% endif %}">', "{% if a %}«on»{% else %}«off»"),
        ("3 dog{% if n %}s{% endif %} bark", "«3 dog{% if n %}s{% endif %} bark»"),
        ("{% trans n=1 %}a{% endtrans %} b", "{% trans n=1 %}«a»{% endtrans %} «b»"),
        ("{% block title %}a dog{% endblock %}", "«a dog»"),
        ("---\nlayout: page\ntitle: a\n---\nb", "---\nlayout: page\ntitle: «a»\n---\n«b»"),
        ("<script>/{%/</script>a<style>b{top:1%}</style>", "</script>«a»<style>"),
        ("a {so they say} b", "«a {so they say} b»"),
        ("a &#123;&#123; b", "«a &#123;&#123; b»"),
        ("<code>{%</code> a <code>%}</code>", "«<code>{%</code> a <code>%}</code>»"),
        ('<p lang="{{ language }}">a', "«a»"),
    ],
)
def test_prose_beside_code(page, expected):
    assert expected in translated(page, "html", marked)


def test_a_translation_adds_no_code_and_loses_none():
    assert translated("a", "html", {"a": "{{ b }} <% c"}) == "&#123;&#123; b }} &lt;% c"
    for format in ("html", "markdown"):
        assert translated("a [[[ b|c", format, lambda _: "d [[[ e c") == "a [[[ b|c"
