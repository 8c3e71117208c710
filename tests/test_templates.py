"""Templates in HTML: their code keeps its bytes, and each branch is a text of its own."""

import pytest

from tests.documents import left_in, lines_of, marked, shouted, translated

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
        "{% style %} body p { color: red; } {% endstyle %}",
        "{% capture c %}card{% if a %} wide {{ B }}{% endif %}{% endcapture %}",
        '<i class="a material-icons-round">delete</i><mat-icon>\n  home\n</mat-icon>',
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
        ("Hi{% if n %}, dog{% endif %}", "«Hi»{% if n %}«, dog»"),
        ('<span class="with-icon">more</span>', "«"),
        ("{% capture a %}A dog{% endcapture %}", "«A dog»"),
        ("{% set a = 1 %}a dog{% if b %}{% endif %}", "«a dog»"),
        (
            '<a class="icon-link">more</a><p><i class="icon">Home</i>',
            '«<a class="icon-link">more</a>»<p>«<i',
        ),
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


@pytest.mark.parametrize("format", ["html", "markdown"])
@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("3 dog{{ n|pluralize }} bark", "completes"),
        ("3 dog<%= n > 1 ? 's' : '' %> bark", "completes"),
        ("3 dog{% if n %}s{% endif %} bark", "completes"),
        ("3 pupp{{#if one}}y{{else}}ies{{/if}} bark", "completes"),
        ("3 dog{% if one %}{% else %}s{% endif %}", "completes"),
        ("{% capture cls %}card wide{% endcapture %}", "captured"),
        ('{% include a.html kind="big dog" content="close it" %}', "argument"),
        ("<div>{% render 'a', hint: 'Close the door' %}</div>", "argument"),
        ("<textarea>\nWrite here.\n</textarea>", "field"),
        ("<svg><text><tspan>A dog</tspan></text><style>a b</style></svg>", "drawing"),
        ("<select><option>{{ n }} dogs</option></select>", "option"),
    ],
)
def test_what_cannot_be_translated_safely_is_counted(page, reason, format):
    assert translated(page, format, marked) == page
    assert [reason in fault for fault in left_in(page, format)] == [True]


@pytest.mark.parametrize(
    "page",
    [
        '{{ _("Close the door") }} {# title="A dog" #} {{ a | date: "%B %d" }}',
        "{% capture body_class %}card wide{% endcapture %}{% capture a %}/b/c{% endcapture %}",
        '<svg translate="no"><text>A dog</text></svg><pre><textarea>a b</textarea></pre>',
    ],
)
def test_what_is_surely_code_is_not_counted(page):
    assert translated(page, "html", marked) == page
    assert not left_in(page, "html")


@pytest.mark.parametrize("format", ["html", "markdown"])
@pytest.mark.parametrize(
    "expected",
    [
        '<span class="material-symbols-outlined" title="A">search</span> THE SITE',
        "A <svg><title>B</title><g><text>C &amp; D</text></g></svg> E",
        "<svg>\n<desc>A</desc>\n</svg>\n\nB",
        '<select><option value="a &quot;b&quot;">A\n "B"<option :value="c">D</select>',
        "<p>2.5\u00a0KG, MAC\u00a0OS AND PAGE\u00a03 OF 4</p>",
    ],
)
def test_icons_drawings_options_and_fixed_spaces(expected, format):
    page = expected.lower().replace(' value="a &quot;b&quot;"', "")
    assert translated(page, format, lambda line: shouted(line.replace("\u00a0", " "))) == expected
