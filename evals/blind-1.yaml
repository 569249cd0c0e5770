# Model-labelled. Written without sight of the planner's rules, in styles of its own.
version: 1
questions:
  # Requests as a newsroom or an office would word them
  - {ask: "Prezados, solicito informar o montante liquidado pelo Município de Joinville na função Educação no exercício de 2023.", town: Joinville/SC, function: 12, year: 2023}
  - {ask: "Para uma reportagem, preciso do gasto per capita de Teresina com assistência social em 2022", town: Teresina/PI, function: "08", year: 2022, per_capita: true}
  - {ask: "Qual foi o volume de recursos empenhado pela prefeitura de Blumenau em urbanismo ao longo de 2021?", town: Blumenau/SC, function: 15, year: 2021, stage: empenhado}
  - {ask: "Informe a despesa total paga por Aracaju (SE) referente ao ano de 2020.", town: Aracaju/SE, year: 2020, stage: pago}
  - {ask: "Gostaria de confirmar quanto a capital do Maranhão destinou à cultura em 2024", town: São Luís/MA, function: 13, year: 2024}
  - {ask: "Quanto saiu dos cofres de Londrina para a saúde em 2023, dividido pelo número de moradores?", town: Londrina/PR, function: 10, year: 2023, per_capita: true}
  - {ask: "Levante os valores de saneamento de Natal e de Maceió para 2022, por favor.", town: [Natal/RN, Maceió/AL], function: 17, year: 2022}
  - {ask: "Qual a fatia da educação nas despesas de Goiânia em 2024?", town: Goiânia/GO, function: 12, year: 2024, share: true}
  # Messages typed on a phone
  - {ask: "eai, qto floripa gastou c/ saude por hab em 2023?", town: Florianópolis/SC, function: 10, year: 2023, per_capita: true}
  - {ask: "BH EDUCACAO 2022 PAGO", town: Belo Horizonte/MG, function: 12, year: 2022, stage: pago}
  - {ask: "sampa, transporte, 2021, per capita pfv", town: São Paulo/SP, function: 26, year: 2021, per_capita: true}
  - {ask: "vc sabe qnt cuiabá torrou com a câmara de vereadores em 2024??", town: Cuiabá/MT, function: "01", year: 2024}
  - {ask: "2020 porto velho segurança", town: Porto Velho/RO, function: "06", year: 2020}
  - {ask: "santa barbara d oeste sp gasto esporte 2024", town: Santa Bárbara d'Oeste/SP, function: 27, year: 2024}
  - {ask: "me passa aí o gasto de belem-pb em saúde 2023 :)", town: Belém/PB, function: 10, year: 2023}
  - {ask: "ibge 3509502 função 12 exercício 2024", town: Campinas/SP, function: 12, year: 2024}
  - {ask: "recife x salvador, saúde por pessoa, 2024", town: [Recife/PE, Salvador/BA], function: 10, year: 2024, per_capita: true}
  # English
  - {ask: "Could you tell me what Manaus's education bill came to in 2022?", town: Manaus/AM, function: 12, year: 2022}
  - {ask: "I'm writing a paper and need per-resident healthcare expenditure for Vitória, 2021.", town: Vitória/ES, function: 10, year: 2021, per_capita: true}
  - {ask: "How much had Fortaleza committed to pensions for fiscal year 2023?", town: Fortaleza/CE, function: "09", year: 2023, stage: empenhado}
  - {ask: "Which five state capitals spent the least per head on culture in 2024?", ranking: {capitals: true, order: asc, limit: 5}, function: 13, year: 2024, per_capita: true}
  - {ask: "Curitiba's outlays on sanitation, year by year from 2020 through 2023", town: Curitiba/PR, function: 17, year: [2020, 2021, 2022, 2023]}
  - {ask: "What percentage of Palmas' overall spending went to health in 2023?", town: Palmas/TO, function: 10, year: 2023, share: true}
  - {ask: "primary care spending in the capital of Acre, 2024", town: Rio Branco/AC, function: "10.301", year: 2024}
  # Lists, ranges and analyses
  - {ask: "Como evoluiu a despesa com saúde de Porto Alegre entre 2021 e 2024?", town: Porto Alegre/RS, function: 10, year: [2021, 2022, 2023, 2024]}
  - {ask: "Só 2020 e 2024: educação por habitante em Macapá", town: Macapá/AP, function: 12, year: [2020, 2024], per_capita: true}
  - {ask: "Descontada a inflação, quanto Florianópolis gastou por habitante em saúde em 2020, em reais de 2024?", town: Florianópolis/SC, function: 10, year: 2020, per_capita: true, base_year: 2024}
  - {ask: "Top 3 das capitais que mais aplicaram em educação no ano de 2022", ranking: {capitals: true, limit: 3}, function: 12, year: 2022}
  - {ask: "Entre as cidades catarinenses, quem lidera em saúde por habitante em 2023?", ranking: {uf: SC}, function: 10, year: 2023, per_capita: true}
  - {ask: "João Pessoa: empenhado, liquidado e pago em administração, 2024", town: João Pessoa/PB, function: "04", year: 2024, stage: [empenhado, liquidado, pago]}
  - {ask: "Em Campo Grande, o que pesou mais em 2023, saúde ou educação?", town: Campo Grande/MS, function: [10, 12], year: 2023}
  - {ask: "Quanto o município de Saúde, na Bahia, gastou com ensino fundamental em 2022?", town: Saúde/BA, function: "12.361", year: 2022}
  - {ask: "Bom Jesus, Piauí — gastos com creches em 2021", town: Bom Jesus/PI, function: "12.365", year: 2021}
  - {ask: "Somando todas as áreas, de quanto foi a despesa de Boa Vista em 2024?", town: Boa Vista/RR, year: 2024}
  - {ask: ["Quanto Recife pagou em cultura em 2022?", "agora a mesma coisa para Natal"], town: Natal/RN, function: 13, year: 2022, stage: pago}
  - {ask: ["Bom Jesus saúde 2023", "o do Rio Grande do Sul"], town: Bom Jesus/RS, function: 10, year: 2023}
  # No figure
  - {ask: "Quanto Curitiba arrecadou de IPTU em 2023?", status: unsupported}
  - {ask: "Qual o custo de cada leito hospitalar em Salvador em 2024?", status: [unsupported, needs_clarification]}
  - {ask: "Gasto de Manaus com saúde no segundo semestre de 2021", status: unsupported}
  - {ask: "What did the federal government spend on health in Recife in 2022?", status: unsupported}
  - {ask: "Convert Fortaleza's 2024 education spending to pounds sterling", status: [unsupported, needs_clarification]}
  - {ask: "Quanto Belém gastou em 2024 com tudo menos saúde?", status: [unsupported, needs_clarification]}
  - {ask: "Qual era a dotação prevista na LOA de Vitória para educação em 2024?", status: unsupported}
  - {ask: "Quanto Santa Catarina gastou em segurança em 2023?", status: [unsupported, needs_clarification]}
  - {ask: "Folha de pagamento da saúde de Goiânia em 2022", status: [unsupported, needs_clarification]}
  - {ask: "E a prefeitura, quanto botou na educação em 2024?", status: needs_clarification}
  - {ask: "How much does Joinville spend on health?", town: Joinville/SC, function: 10, year: 2024}
  - {ask: "Despesa de Bom Jesus com urbanismo em 2022", status: needs_clarification}
  - {ask: "Poá/SP, educação, exercício 2022", status: no_data}
  - {ask: "Quanto Curitiba investiu em saúde lá em 2009?", status: [no_data, unsupported]}
