<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{%- for (path, publication) in pages %}
<url><loc>{{ site }}{{ path|urlencode }}</loc>{% if let Some(publication) = publication %}<lastmod>{{ publication.published_at }}</lastmod>{% endif %}</url>
{%- endfor %}
</urlset>
