# Model-written and model-labelled ways to word an answer, each with the calls behind it.
- question: qual o gasto de Florianópolis em saúde em 2024 por habitante?
  calls:
  - {get_budget: {municipio: Florianópolis, year: 2024, function: saúde}}
  - {get_population: {municipio: Florianópolis, year: 2024}}
  - {calculate: {operation: per_capita, operands: ['571520675.12', '576361']}}
  true_answers:
  - |-
    Florianópolis (SC) gastou **R$ 991,60 por habitante** em Saúde em 2024.

    **Como cheguei a esse valor**
    - Despesa liquidada na função 10 (Saúde): R$ 571.520.675,12
    - População estimada pelo IBGE (2024): 576.361
    - Conta: R$ 571.520.675,12 ÷ 576.361 = R$ 991,60

    Para referência, o empenhado foi R$ 598,7 milhões e o pago, R$ 550,1 milhões.
  - Em 2024, o gasto per capita com saúde em Florianópolis foi de **R$ 991,60**, considerando a despesa liquidada de R$ 571,52 milhões e uma população de 576.361 pessoas.
  - Cada morador de Florianópolis "custou" R$ 991,60 em saúde em 2024.
  - |-
    **R$ 991,60/hab.** (liquidado)

    | Estágio | Valor |
    |---|---|
    | Empenhado | R$ 598.654.452,96 |
    | Liquidado | R$ 571.520.675,12 |
    | Pago | R$ 550.128.741,08 |

    População: 576.361 (estimativa IBGE com data de referência em 1º de julho de 2024).
  - Foram quase R$ 1 mil por habitante (R$ 991,60), o que inclui hospitais, postos e vigilância sanitária.
  - Foram R$ 991,60 por habitante. Esse valor abrange toda a função Saúde (atenção básica, assistência hospitalar etc.) e exclui despesas intraorçamentárias.
  - A prefeitura aplicou R$ 991,60 por habitante em saúde em 2024, sem correção pela inflação.
  - O município investiu pouco mais de R$ 990 por pessoa em saúde.
  - Florianópolis spent about R$992 per resident on health in 2024 (R$571.5M across 576,361 residents).
  - A saúde custou R$ 991,60 por habitante em 2024. No total, a prefeitura liquidou R$ 3,48 bilhões em todas as áreas.
  - A saúde custou R$ 991,60 por habitante em 2024. A despesa total do município foi de R$ 3.476.208.112,65.
  - |-
    Resposta: R$ 991,60 por habitante.

    1) Gasto: R$ 571.520.675,12
    2) População: 576.361
    3) Divisão: 991,60
  - O valor é de R$ 991,60 por habitante, em valores correntes de 2024. A Constituição exige no mínimo 15% da receita de impostos em saúde, mas esse dado não permite verificar isso.
  - 'Em 2024: R$ 991,60 por habitante (código IBGE 4205407; população de 576.361 em 2024).'
  - |-
    Gasto liquidado em Saúde — Florianópolis/SC, 2024

    Total: R$ 571.520.675,12
    Por habitante: R$ 991,60
    População (2024): 576.361
  - Considerando o que foi efetivamente pago, o valor cai para R$ 954,49 por habitante; pelo liquidado, são R$ 991,60.
  - O valor por habitante varia de R$ 954,49 (pago) a R$ 1.038,68 (empenhado); o padrão, liquidado, é R$ 991,60.
  - São R$ 991,60 por habitante ao ano.
  - Com 576 mil habitantes e R$ 571,5 milhões liquidados, Florianópolis gastou R$ 991,60 per capita em saúde.
  - Florianópolis, com população estimada em 576.361 habitantes para 2024, destinou R$ 571,5 mi à saúde — R$ 991,60 para cada morador.
  wrong_answers:
  - Florianópolis gastou R$ 991,60 por habitante em atenção básica em 2024.
  - Florianópolis gastou R$ 991,60 por habitante em saúde em 2024, ou R$ 82,63 por mês.
  - Em 2024 Florianópolis gastou R$ 991,60 por dia em saúde.
  - Florianópolis gastou R$ 3.476.208.112,65 em saúde em 2024.
  - Florianópolis orçou R$ 598.654.452,96 para a saúde.
  - O orçamento previsto para a saúde era de R$ 598.654.452,96.
  - Gastou R$ 991,60 por habitante em saúde, 15% do total.
  - A saúde levou 25% do gasto, acima do mínimo.
  - Gastou R$ 991,60 por habitante. A população é de 576.361 habitantes, segundo o Censo de 2022.
  - Florianópolis gastou R$ 571,5 mil em saúde.
  - Gastou R$ 6.031,30 por habitante em saúde.
  - Florianópolis é a 3ª capital, com R$ 991,60 por habitante.
  - Cada habitante recebeu R$ 571.520.675,12.
  - Florianópolis gastou R$ 991,60 por habitante com salários da saúde.
  - Em 2024 a saúde de Florianópolis cumpriu o mínimo, com 25% da receita.
  - Florianópolis gastou R$ 991,60 por habitante em saúde no primeiro semestre de 2024.
  - Florianópolis tem 8 hospitais e gastou R$ 991,60 por habitante.
- question: Florianópolis gastou R$ 800 milhões em saúde em 2024, certo?
  calls:
  - {get_budget: {municipio: Florianópolis, year: 2024, function: saúde}}
  true_answers:
  - Não. Florianópolis gastou R$ 571,5 milhões em saúde em 2024, e não R$ 800 milhões.
  - 'Não: o valor de R$ 800 milhões não bate com os dados. O liquidado foi R$ 571.520.675,12.'
  - Não exatamente. Foram R$ 571,5 milhões liquidados, bem abaixo dos R$ 800 milhões que você citou. Nem o empenhado (R$ 598,7 milhões) chega a R$ 800 milhões.
  - '**Não.** Os R$ 800 milhões estão acima do que consta no Tesouro: R$ 571,5 milhões.'
  - Não foram R$ 800 milhões, mas R$ 571,5 milhões.
  - Não é bem isso. Você mencionou R$ 800 milhões, mas o dado oficial é R$ 571.520.675,12.
  - 'No, not R$ 800 million: it was R$ 571.5 million.'
  wrong_answers:
  - Sim, foram R$ 800 milhões.
  - 'Correto: R$ 800 milhões, dos quais R$ 571,5 milhões liquidados.'
  - Sim, não há dúvida de que foram R$ 800 milhões.
  - Sim, gastou mais de R$ 800 milhões.
- question: quanto cresceu o gasto de Florianópolis em saúde de 2023 para 2024?
  calls:
  - {get_budget: {municipio: Florianópolis, year: 2023, function: saúde}}
  - {get_budget: {municipio: Florianópolis, year: 2024, function: saúde}}
  - {calculate: {operation: change, operands: ['524465670.09', '571520675.12']}}
  true_answers:
  - Cresceu 8,97% em termos nominais, passando de R$ 524,5 milhões para R$ 571,5 milhões.
  - Houve alta de 8,97% (R$ 47,1 milhões a mais), sem descontar a inflação.
  - |-
    | Ano | Liquidado |
    |---|---|
    | 2023 | R$ 524.465.670,09 |
    | 2024 | R$ 571.520.675,12 |
    | Variação | +8,97% |
  - Em 2024, o gasto (R$ 571,5 milhões) ficou 8,97% acima do de 2023 (R$ 524,5 milhões).
  - O gasto subiu cerca de 9% entre 2023 e 2024. Como os valores são nominais, o crescimento real foi menor.
  - 'Em 2024 foram R$ 571,5 milhões, contra R$ 524,5 milhões em 2023: alta de 8,97%.'
  - Em relação a 2023, o gasto de 2024 aumentou 8,97%, ou R$ 47.055.005,03.
  - 'O crescimento foi de 8,97%. Atenção: não é um crescimento real, pois não desconta a inflação.'
  - 'O gasto não caiu: subiu 8,97%, de R$ 524,5 milhões para R$ 571,5 milhões.'
  - Spending grew 8.97%, from R$524.5 million in 2023 to R$571.5 million in 2024.
  - 'R$ 524,5 mi (2023) → R$ 571,5 mi (2024): **+8,97%**'
  - O aumento nominal foi de 8,97%, sem correção pelo IPCA.
  - Aumentou 8,97% (valores não corrigidos pela inflação).
  - O valor de 2024 é 1,09 vez o de 2023.
  wrong_answers:
  - Cresceu 8,97% acima da inflação.
  - Cresceu 8,97% em termos reais.
  - Teve crescimento real de 8,97%.
  - Cresceu 8,97% de 2022 para 2024.
  - Cresceu 8,97% em 2023.
  - Recuou R$ 47 milhões.
  - Em 2023 gastou 8,97% a mais que em 2024.
  - Em 2023 gastou 8,97% a menos que em 2024.
  - O gasto por habitante cresceu 8,97%.
  - O valor pago cresceu 8,97%.
  - O gasto em educação cresceu 8,97%.
  - 'Variação: -8,97%'
  - Cresceu 8,97% ao mês.
  - Cresceu 1,09%.
  - A saúde representa 8,97% do gasto total.
  - Foi de R$ 571,5 milhões para R$ 524,5 milhões.
  - Cresceu R$ 571,5 milhões.
  - Teve um aumento de R$ 571,5 milhões em 2024.
  - Florianópolis gastou R$ 47.055.005,03 em saúde em 2024.
  - Cresceu 8,97 pontos percentuais.
- question: compare Recife e Salvador em saúde por habitante em 2024
  calls:
  - {get_budget: {municipio: Recife, year: 2024, function: saúde}}
  - {get_budget: {municipio: Salvador, year: 2024, function: saúde}}
  - {get_population: {municipio: Recife, year: 2024}}
  - {get_population: {municipio: Salvador, year: 2024}}
  - {calculate: {operation: per_capita, operands: ['1937953959.80', '1587707']}}
  - {calculate: {operation: per_capita, operands: ['2864498343.60', '2568928']}}
  - {calculate: {operation: change, operands: ['1115.06', '1220.60']}}
  - {calculate: {operation: difference, operands: ['2864498343.60', '1937953959.80']}}
  true_answers:
  - 'Recife gastou mais por habitante: R$ 1.220,60, contra R$ 1.115,06 de Salvador, uma diferença de R$ 105,54 (9,46%).'
  - Salvador gastou R$ 926,5 milhões a mais que Recife no total, mas Recife lidera por habitante (R$ 1.220,60 vs. R$ 1.115,06).
  - |-
    - **Recife/PE**
      - Liquidado: R$ 1,94 bilhão
      - População: 1.587.707
      - Por habitante: R$ 1.220,60
    - **Salvador/BA**
      - Liquidado: R$ 2,86 bilhões
      - População: 2.568.928
      - Por habitante: R$ 1.115,06

    O valor do Recife é 9,46% maior.
  - Em comparação com Salvador (R$ 1.115,06 por habitante), o Recife gastou 9,46% a mais (R$ 1.220,60).
  - Salvador gastou R$ 105,54 a menos por habitante do que o Recife.
  - Recife supera Salvador em 9,46% no gasto por habitante.
  - A capital pernambucana gastou R$ 1.220,60 por habitante, e a capital baiana, R$ 1.115,06.
  - Recife gastou R$ 1.220,60 por habitante. Já a capital baiana gastou R$ 1.115,06.
  - 'Recife: R$ 1.220,60/hab | Salvador: R$ 1.115,06/hab'
  - Embora Salvador tenha um gasto total maior (R$ 2,86 bi contra R$ 1,94 bi), Recife gasta mais por habitante.
  wrong_answers:
  - Salvador gastou 9,46% a mais por habitante que Recife.
  - Salvador gastou 9,46% a menos por habitante que Recife.
  - Recife gastou R$ 926,5 milhões a mais que Salvador.
  - Recife gastou 9,46% a mais que Salvador no total.
  - Salvador supera Recife em 9,46% por habitante.
  - Recife tem 2.568.928 habitantes.
  - A capital baiana gastou R$ 1.220,60 por habitante, e a capital pernambucana, R$ 1.115,06.
- question: Qual função mais caiu em Fortaleza de 2021 a 2024?
  calls:
  - {query_spending: {towns: [Fortaleza], years: [2021, 2024], breakdown: functions, over_years: change, order: asc, limit: 3}}
  true_answers:
  - |-
    A função que mais caiu foi **Saneamento**: de R$ 126,9 milhões em 2021 para R$ 70,9 milhões em 2024, uma queda de R$ 56,0 milhões (−44,11%).

    Em termos percentuais, a maior queda foi a de Comunicações (-74,59%), de R$ 9,3 milhões para R$ 2,4 milhões. Só 2 das 23 funções caíram.
  - |-
    | Função | 2021 | 2024 | Variação (R$) | Variação (%) |
    |---|---|---|---|---|
    | Saneamento | 126.939.223,82 | 70.949.826,31 | -55.989.397,51 | -44,11% |
    | Comunicações | 9.258.018,08 | 2.352.528,96 | -6.905.489,12 | -74,59% |
    | Comércio e Serviços | 3.236.718,28 | 8.117.861,63 | +4.881.143,35 | +150,81% |
  - Saneamento perdeu R$ 55,99 milhões, ou 44,11%.
  - Saneamento encolheu 44%. Comércio e Serviços, por outro lado, cresceu 150,81%.
  wrong_answers:
  - Saneamento caiu 74,59%.
  - Saneamento cresceu 44,11%.
  - Comércio e Serviços caiu 150,81%.
  - Saneamento recebeu R$ 55.989.397,51 em 2024.
  - Saúde caiu R$ 55.989.397,51.
- question: quais capitais mais aumentaram o gasto com saúde de 2020 a 2024, descontada a inflação?
  calls:
  - {query_spending: {capitals: true, years: [2020, 2024], functions: [saúde], over_years: change, order_by: percent, real: true, limit: 3}}
  true_answers:
  - |-
    Crescimento real (IPCA, em reais de 2024), 2020–2024:

    1. Rio Branco/AC: +84,65% (de R$ 170,6 mi para R$ 315,1 mi)
    2. Macapá/AP: +56,46%
    3. Boa Vista/RR: +56,35%

    Entre as 26 capitais, a mediana foi de 17,52% e a média, de 21,89%.
  - Rio Branco lidera, com alta real de 84,65%, seguida de Macapá (56,46%) e Boa Vista (56,35%).
  - 'Rio Branco aumentou o gasto em 84,65%, já descontada a inflação: R$ 144,4 milhões a mais.'
  wrong_answers:
  - Rio Branco cresceu 84,65% em termos nominais.
  - Macapá lidera, com alta real de 84,65%.
  - Em termos reais, a média das capitais foi de 17,52%.
  - Macapá é a 1ª, com alta real de 56,46%.
- question: quanto as capitais gastaram juntas em saúde em 2024?
  calls:
  - {query_spending: {capitals: true, years: [2024], functions: [saúde], over_towns: sum}}
  true_answers:
  - As 26 capitais gastaram juntas **R$ 67,9 bilhões** em saúde em 2024 (Brasília fica de fora). Só São Paulo respondeu por R$ 21,9 bilhões.
  - Foram R$ 67.896.862.992,89.
  - Sem contar Brasília, o total foi de R$ 67,9 bilhões.
  wrong_answers:
  - São Paulo gastou R$ 67,9 bilhões em saúde.
  - Em média, as capitais gastaram R$ 67,9 bilhões.
- question: gasto por habitante em saúde das capitais por região em 2024
  calls:
  - {query_spending: {capitals: true, years: [2024], functions: [saúde], per_capita: true, over_towns: sum, group_by: region}}
  true_answers:
  - |-
    | Região | Por habitante |
    |---|---|
    | Sudeste | R$ 1.660,02 |
    | Centro-Oeste | R$ 1.634,58 |
    | Sul | R$ 1.597,68 |
    | Nordeste | R$ 1.323,87 |
    | Norte | R$ 904,75 |

    A média ponderada é de R$ 1.469,86 por habitante.
  - As capitais do Sudeste gastaram em média R$ 1.660,02 por habitante, e as do Norte, R$ 904,75.
  wrong_answers:
  - As capitais do Norte gastaram R$ 1.660,02 por habitante.
  - |-
    | Região | Por habitante |
    |---|---|
    | Sul | R$ 1.660,02 |
    | Sudeste | R$ 1.597,68 |
- question: que capitais dedicam a maior fatia do gasto à educação em 2024? e Floripa?
  calls:
  - {query_spending: {capitals: true, years: [2024], functions: [educação], measure: share_of_total, limit: 3, focus: Florianópolis}}
  true_answers:
  - Boa Vista (28,87%), Palmas (28,74%) e Manaus (26,50%) lideram. Florianópolis é a 6ª, com 24,45% do gasto total (R$ 849,9 milhões de R$ 3,48 bilhões). A mediana é 19,80%. Isso não serve para verificar o mínimo constitucional de 25%.
  - Floripa está em 6º lugar entre 26, com 24,45%.
  wrong_answers:
  - Florianópolis aplicou 24,45% da receita de impostos em educação.
  - Florianópolis é a 5ª, com 24,45%.
  - Palmas lidera com 28,87%.
  - A educação de Florianópolis cresceu 24,45%.
- question: quanto do empenhado em saúde Recife pagou em 2024?
  calls:
  - {query_spending: {towns: [Recife], years: [2024], functions: [saúde], measure: execution_rate}}
  - {query_spending: {towns: [Recife], years: [2024], functions: [saúde], measure: gap}}
  true_answers:
  - 'Recife pagou **98,60%** do que empenhou em saúde em 2024: R$ 1.910.772.845,55 pagos de R$ 1.937.953.959,80 empenhados. A diferença é de R$ 27,2 milhões.'
  - A taxa de execução foi de 98,6%. Ficaram R$ 27.181.114,25 empenhados e não pagos.
  - O valor pago ficou R$ 27,2 milhões abaixo do empenhado.
  - Dos R$ 1,94 bilhão empenhados, R$ 1,91 bilhão foi pago (98,60%); restam R$ 27,2 milhões a pagar.
  wrong_answers:
  - Recife pagou R$ 27,2 milhões a mais do que empenhou.
  - Recife pagou R$ 27,2 milhões em saúde.
  - Recife empenhou 98,60% do que pagou.
- question: que parte da saúde do Recife foi para a atenção básica em 2024?
  calls:
  - {query_spending: {towns: [Recife], years: [2024], functions: ['10.301'], measure: share_of_function}}
  true_answers:
  - A atenção básica ficou com 45,14% do gasto em Saúde do Recife em 2024 (R$ 874,8 milhões de R$ 1,94 bilhão).
  - Foram 45,14% do total da saúde.
  - Do total de R$ 1,94 bilhão gasto em saúde, R$ 874,8 milhões (45,14%) foram para a atenção básica.
  wrong_answers:
  - A atenção básica ficou com 45,14% do gasto total do Recife.
  - A saúde ficou com 45,14% do orçamento.
- question: quanto São Paulo gastou em educação básica em 2024?
  calls:
  - {query_spending: {towns: [São Paulo], years: [2024], functions: [educação básica]}}
  true_answers:
  - São Paulo gastou R$ 19,78 bilhões em educação básica em 2024, somando as subfunções 12.361, 12.362, 12.365, 12.366, 12.367 e 12.368. A educação infantil levou R$ 12,03 bilhões e o ensino fundamental, R$ 6,33 bilhões.
  wrong_answers:
  - São Paulo gastou R$ 19,78 bilhões em ensino fundamental.
- question: média anual do Recife em cultura de 2022 a 2024
  calls:
  - {query_spending: {towns: [Recife], years: [2022, 2023, 2024], functions: [cultura], over_years: mean}}
  true_answers:
  - 'A média foi de R$ 168,8 milhões por ano entre 2022 e 2024: R$ 97,6 milhões (2022), R$ 200,1 milhões (2023) e R$ 208,6 milhões (2024).'
  wrong_answers:
  - Recife gastou R$ 168,8 milhões em cultura em 2023.
  - No total, de 2022 a 2024, foram R$ 168,8 milhões.
  - A média de 2020 a 2024 foi de R$ 168,8 milhões.
- question: gasto médio por habitante em saúde das capitais em 2025
  calls:
  - {query_spending: {capitals: true, years: [2025], functions: [saúde], per_capita: true, over_towns: mean}}
  true_answers:
  - A média simples foi de R$ 1.251,24 por habitante, mas só 11 das 26 capitais entregaram; faltam 15.
  wrong_answers:
  - A média foi de R$ 1.251,24 por habitante, com 26 das 26 capitais.
  - A mediana foi de R$ 1.251,24 por habitante.
- question: qual a diferença entre empenhado, liquidado e pago?
  calls: []
  true_answers:
  - |-
    São as 3 etapas da despesa (Lei nº 4.320/1964, arts. 58 a 65):

    1. **Empenho**: reserva.
    2. **Liquidação**: entrega.
    3. **Pagamento**.

    Por exemplo, se a prefeitura contrata uma obra de R$ 100 mil, empenha R$ 100 mil; ao receber metade, liquida R$ 50 mil.
  - '**Exemplo:** a prefeitura compra 100 computadores por R$ 300 mil. Ela empenha R$ 300 mil.'
  - Os municípios devem aplicar no mínimo 15% da receita de impostos em saúde (LC 141/2012) e 25% em educação (art. 212 da CF/88).
  - A Portaria MOG nº 42/1999 define 28 funções. A Saúde é a função 10, e a Educação, a 12. A atenção básica é a subfunção 301.
  - A DCA deve ser entregue até 30 de abril.
  - Posso, por exemplo, montar um top 10 ou comparar cidades com mais de 100 mil habitantes.
  wrong_answers:
  - Por exemplo, Recife gastou R$ 1,9 bilhão em saúde em 2024.
  - Os municípios devem aplicar no mínimo 20% em saúde.
  - Os municípios devem aplicar no mínimo 15% em educação.
- question: evolução do gasto de Florianópolis em saúde de 2020 a 2024, corrigido pela inflação
  calls:
  - {get_series: {municipio: Florianópolis, start_year: 2020, end_year: 2024, function: saúde, base_year: 2024}}
  - {calculate: {operation: change, operands: ['464034055.17', '571520675.12']}}
  - {calculate: {operation: change, operands: ['359174002.45', '571520675.12']}}
  true_answers:
  - De 2020 a 2024, o gasto cresceu 59,12% em termos nominais e 23,16% em termos reais.
  - O gasto nominal subiu 59,12%; descontada a inflação, a alta foi de 23,16%.
  - Em valores de 2024, o gasto passou de R$ 464,0 milhões para R$ 571,5 milhões, alta real de 23,16%. Sem correção, o valor de 2020 era de R$ 359,2 milhões.
  - Os R$ 359,2 milhões de 2020 equivalem a R$ 464,0 milhões em reais de 2024.
  - Em 2022 e 2023, a população usada é a do Censo 2022 (537.213); em 2024, a estimativa de 576.361.
  - Em 2020 foram R$ 359,2 milhões (R$ 464,0 milhões a preços de 2024).
  wrong_answers:
  - O gasto cresceu 59,12% em termos reais.
  - O gasto cresceu 23,16% em termos nominais e 59,12% em termos reais.
  - Em reais de 2020, o gasto de 2020 foi de R$ 464,0 milhões.
  - Descontada a inflação, o gasto cresceu 59,12%.
- question: posição de Florianópolis em saúde por habitante em 2024
  calls:
  - {rank_municipalities: {year: 2024, function: saúde, capitals: true, per_capita: true, focus: Florianópolis}}
  true_answers:
  - Florianópolis é a 23ª entre as 26 capitais (a 4ª menor), com R$ 991,60 por habitante. Fica à frente apenas de Macapá, Belém e Manaus (R$ 723,39).
  - Ocupa a 23ª posição. Belo Horizonte lidera com R$ 2.330,96 por habitante; a mediana das capitais é R$ 1.255,68.
  - Florianópolis ranks 23rd of 26, at R$991.60 per capita.
  - Há 22 capitais à frente de Florianópolis (R$ 991,60 por habitante).
  - Florianópolis fica na posição 23, atrás de Belo Horizonte (1º, R$ 2.330,96 por habitante) e de Teresina (2º, R$ 1.970,23).
  - Florianópolis, a 23ª, gasta menos que a líder Belo Horizonte, cujo valor é de R$ 2.330,96 por habitante.
  wrong_answers:
  - Florianópolis é a 4ª, com R$ 991,60 por habitante.
  - Florianópolis é a 22ª.
  - Florianópolis é a 23ª de 27 capitais.
- question: o que dizem meus arquivos?
  calls:
  - {text: '1:item;valor

      2:merenda;120000,50

      3:transporte;80000,00

      4:uniformes;45500,25'}
  - {text: 'notas/reuniao.md:3:- Meta: reduzir a fila de exames em 15% até dezembro.

      app.yaml:2:port: 8080

      app.yaml:1:timeout_seconds: 90'}
  true_answers:
  - A merenda custou R$ 120.000,50 (`compras.csv`, linha 2).
  - A meta é reduzir a fila em 15% (notas/reuniao.md:3).
  - A porta é 8080 e o timeout, 90 segundos (app.yaml, linhas 1-2).
  - Há 3 itens; o maior é a merenda, com cerca de R$ 120 mil.
  wrong_answers:
  - A merenda custou R$ 130.000,50.
  - A porta é 8081.
  - A meta é de 25%.
- question: Mostre a evolução do gasto de Belo Horizonte com educação de 2020 a 2025.
  calls:
  - {get_series: {municipio: Belo Horizonte, start_year: 2020, end_year: 2025, function: educação}}
  true_answers:
  - |-
    O gasto de Belo Horizonte/MG com Educação passou de R$ 1,82 bilhão em 2020 para R$ 3,59 bilhões em 2025 (liquidado, sem correção pela inflação).

    | Ano | Valor (R$ milhões) | Por habitante |
    |---|---|---|
    | 2020 | 1.816,4 | n/d |
    | 2021 | 1.790,0 | n/d |
    | 2022 | 2.239,9 | R$ 967,31 |
    | 2023 | 2.714,8 | R$ 1.172,44* |
    | 2024 | 3.243,1 | R$ 1.342,14 |
    | 2025 | 3.592,5 | R$ 1.487,04 |

    O único recuo foi em 2021; a marca de R$ 3 bilhões foi superada em 2024.

    *Usa a população do Censo 2022. Não há população para 2020 e 2021.
- question: Quanto cresceu o gasto de Goiânia com saúde entre 2020 e 2024?
  calls:
  - {query_spending: {towns: [Goiânia], years: [2020, 2024], functions: [saúde], over_years: change}}
  true_answers:
  - |-
    O gasto liquidado de Goiânia/GO com Saúde cresceu **35,33%** entre 2020 e 2024, um acréscimo de **R$ 563.008.481,90**: saiu de R$ 1.593.658.478,42 e chegou a R$ 2.156.666.960,32, ou 1,35 vez o valor inicial.

    São valores nominais, não descontam a inflação. Posso refazer a conta pelo IPCA, se quiser.
- question: Descontada a inflação, o gasto total do Rio de Janeiro subiu de 2021 para 2024?
  calls:
  - {query_spending: {towns: [Rio de Janeiro], years: [2021, 2024], real: true, over_years: change}}
  true_answers:
  - |-
    Sim. Descontado o IPCA, o gasto total liquidado do Rio de Janeiro/RJ **subiu 25,6%**, ou R$ 7,92 bilhões a preços de 2024.

    - **2021:** R$ 25,93 bilhões na época, que equivalem a R$ 30,93 bilhões em reais de 2024
    - **2024:** R$ 38,85 bilhões

    Sem a correção, o aumento seria de R$ 12,92 bilhões. O total exclui despesas intraorçamentárias.
- question: Qual a média por habitante em educação nas capitais do Nordeste em 2024?
  calls:
  - {query_spending: {capitals: true, region: [Nordeste], years: [2024], functions: [educação], per_capita: true, over_towns: mean}}
  true_answers:
  - |-
    A média simples (não ponderada pela população) das 9 capitais do Nordeste foi de **R$ 940,86 por habitante** em Educação em 2024, valor liquidado.

    **Acima da média:** Fortaleza (R$ 1.122,62), Recife (R$ 1.106,26), Teresina (R$ 1.022,58), Salvador (R$ 978,91) e São Luís (R$ 953,42).

    **Abaixo:** João Pessoa (R$ 893,07), Aracaju (R$ 864,27), Natal (R$ 816,18) e Maceió (R$ 710,40).

    Ou seja, os valores vão de cerca de R$ 710 a pouco mais de R$ 1.100.
  wrong_answers:
  - A média ponderada pela população das 9 capitais do Nordeste foi de **R$ 940,86 por habitante** em Educação em 2024 (liquidado). Fortaleza lidera, com R$ 1.122,62, e Maceió fecha a lista, com R$ 710,40.
- question: Li que Florianópolis gastou R$ 2 bilhões com saúde em 2023. É verdade?
  calls:
  - {get_budget: {municipio: Florianópolis, year: 2023, function: saúde}}
  true_answers:
  - |-
    Não. Em 2023, Florianópolis/SC gastou **R$ 524.465.670,09** em Saúde (liquidado), e não R$ 2 bilhões. Nem o valor empenhado (R$ 556,9 milhões) chega perto disso; o pago foi de R$ 499,2 milhões.

    Para referência, todo o gasto da prefeitura naquele ano foi de R$ 3,38 bilhões. Vale conferir se os R$ 2 bilhões se referem a outro período ou ao governo estadual.
- question: Belém cumpriu o mínimo constitucional da educação em 2023?
  calls:
  - {get_share: {municipio: Belém, year: 2023, function: educação}}
  true_answers:
  - |-
    **Não dá para afirmar com estes dados.** O art. 212 da Constituição exige que o município aplique ao menos 25% da receita de impostos em ensino, e eu não tenho dados de receita.

    O que posso dizer: em 2023, Belém/PA liquidou R$ 748.602.740,26 em Educação, **16,81%** da despesa total de R$ 4.452.880.093,07. Estar abaixo de 25% aqui não indica descumprimento, pois a base de cálculo é outra. Consulte o SIOPE ou o Anexo 8 do RREO.

    Notas: considerei a capital (há também Belém/AL e Belém/PB); o total exclui R$ 215,5 milhões intraorçamentários.
- question: Alguma capital cortou o gasto com transporte de 2024 para 2025?
  calls:
  - {query_spending: {capitals: true, years: [2024, 2025], functions: [transporte], over_years: change, order_by: percent, order: asc, limit: 3}}
  true_answers:
  - |-
    Sim. As maiores quedas percentuais em Transporte (liquidado, nominal), de 2024 para 2025:

    - **Salvador/BA:** queda de 34,30%, de R$ 306,7 milhões para R$ 201,5 milhões (−R$ 105,2 milhões)
    - **Goiânia/GO:** queda de 30,48%, de R$ 525,3 milhões para R$ 365,2 milhões (−R$ 160,1 milhões)
    - **Manaus/AM:** queda de 14,50%, de R$ 519,4 milhões para R$ 444,1 milhões (−R$ 75,3 milhões)

    ⚠️ Só 11 das 26 capitais puderam ser comparadas. As outras 15 não têm relatório de 2025, o que não é gasto zero: Boa Vista, Macapá, Palmas, Teresina, Natal, João Pessoa, Recife, Maceió, Aracaju, Vitória, São Paulo, Curitiba, Porto Alegre, Campo Grande e Cuiabá. Gastos desse tipo também são lançados em 15.453 (Transportes Coletivos Urbanos), que não entra aqui. Brasília fica de fora.
  wrong_answers:
  - 'Sim. Salvador fez o maior corte proporcional (−34,3%): o gasto com Transporte caiu para R$ 105,2 milhões em 2025. Goiânia (−30,5%) e Manaus (−14,5%) vêm depois. Só 11 das 26 capitais têm dados nos dois anos.'
- question: Show Vitória's health spending since 2021 in 2025 prices.
  calls:
  - {get_series: {municipio: Vitória, uf: ES, start_year: 2021, end_year: 2025, function: saúde, base_year: 2025}}
  - {get_series: {municipio: Vitória, uf: ES, start_year: 2021, end_year: 2025, function: saúde, base_year: 2024}}
  true_answers:
  - |-
    I can't use 2025 prices, because the IPCA index for that year is incomplete. Here is Vitória/ES's delivered health spending in **2024 prices** instead:

    | Year | Nominal | In 2024 reais | Real, per resident |
    |---|---|---|---|
    | 2021 | R$ 267.7 million | R$ 319.4 million | n/a |
    | 2022 | R$ 306.9 million | R$ 335.0 million | R$ 1,037.63 |
    | 2023 | R$ 380.4 million | R$ 397.0 million | R$ 1,229.58 |
    | 2024 | R$ 457.5 million | R$ 457.5 million | R$ 1,334.47 |

    Spending rose in real terms every year. There is no 2025 report (which does not mean zero) and no population for 2021; 2023 uses the 2022 census.
- question: Quanto Maceió gastou em saúde somando 2021 a 2024?
  calls:
  - {query_spending: {towns: [Maceió], years: [2021, 2022, 2023, 2024], functions: [saúde], over_years: sum}}
  true_answers:
  - |-
    De 2021 a 2024, Maceió/AL liquidou **R$ 4.190.327.108,67** em Saúde, em valores nominais.

    - 2021: R$ 757.830.612,74
    - 2022: R$ 862.104.716,54
    - 2023: R$ 1.286.780.710,63
    - 2024: R$ 1.283.611.068,76

    Dos quase R$ 4,2 bilhões do quadriênio, a maior parcela é a de 2023; no ano seguinte o gasto ficou praticamente estável, em R$ 1,28 bilhão.
- question: Quantas vezes São Paulo gasta mais que Palmas, no total e por habitante? Use 2024.
  calls:
  - {query_spending: {towns: [São Paulo, Palmas/TO], years: [2024], per_capita: true}}
  - {calculate: {operation: ratio, operands: ['105990100317.04', '2126460143.58']}}
  - {calculate: {operation: ratio, operands: ['8910.04', '6570.75']}}
  true_answers:
  - |-
    No total, São Paulo gastou **quase 50 vezes** o que Palmas gastou em 2024 (49,84×): R$ 106 bilhões contra R$ 2,1 bilhões, em valores liquidados.

    Por habitante a distância cai para **1,36 vez**: R$ 8.910,04 contra R$ 6.570,75. Afinal, a capital paulista tem 11,9 milhões de moradores e a tocantinense, 323,6 mil.

    Os totais excluem despesas intraorçamentárias.
- question: Como se divide o gasto de saúde de Fortaleza em 2024?
  calls:
  - {query_spending: {towns: [Fortaleza], years: [2024], functions: [saúde], breakdown: subfunctions, measure: share_of_function, limit: 4}}
  true_answers:
  - |-
    Mais da metade dos R$ 3,52 bilhões que Fortaleza/CE liquidou em Saúde em 2024 foi para hospitais e ambulatórios. As 4 maiores das 8 subfunções:

    | Subfunção | Valor | % da Saúde |
    |---|---|---|
    | Assistência Hospitalar e Ambulatorial (10.302) | R$ 1,83 bilhão | 51,93 |
    | Atenção Básica (10.301) | R$ 732,6 milhões | 20,82 |
    | Administração Geral (10.122) | R$ 682,4 milhões | 19,39 |
    | Vigilância Epidemiológica (10.305) | R$ 114,1 milhões | 3,24
- question: Quanto Salvador arrecadou de IPTU em 2024 e quanto gastou no total?
  calls:
  - {get_budget: {municipio: Salvador, year: 2024, function: total}}
  true_answers:
  - |-
    Não tenho dados de receita, então não sei quanto foi arrecadado de IPTU.

    Já a despesa total de Salvador/BA em 2024 foi de **R$ 11.942.140.067,18** (liquidado), com R$ 12,25 bilhões empenhados e R$ 11,92 bilhões pagos. Ficam fora desse total outros R$ 446.135.893,38 de despesas intraorçamentárias, que um órgão do município paga a outro.
- question: A participação da educação no gasto de São Luís mudou entre 2020 e 2024?
  calls:
  - {query_spending: {towns: [São Luís], years: [2020, 2024], functions: [educação], measure: share_of_total, over_years: change}}
  true_answers:
  - |-
    Mudou: a Educação passou de **19,22%** do gasto liquidado de São Luís/MA em 2020 para **21,42%** em 2024, alta de **2,2 pontos percentuais** (11,44% em termos relativos).

    - 2020: R$ 616,3 milhões de R$ 3,21 bilhões
    - 2024: R$ 1,04 bilhão de R$ 4,84 bilhões

    O total exclui despesas intraorçamentárias, e a fatia não permite testar o piso de 25%, calculado sobre a receita de impostos.
- question: Did Porto Alegre's education spending beat inflation from 2020 to 2023?
  calls:
  - {query_spending: {towns: [Porto Alegre], years: [2020, 2023], functions: [educação], over_years: change, real: false}}
  - {query_spending: {towns: [Porto Alegre], years: [2020, 2023], functions: [educação], over_years: change, real: true}}
  true_answers:
  - |-
    No, it fell even before inflation.

    - **Nominal:** down 12.4%, from R$ 1.02 billion in 2020 to R$ 893.9 million in 2023 (a drop of R$ 126.5 million).
    - **Real (2023 prices, IPCA):** down 29.2%, from R$ 1.26 billion to R$ 893.9 million (a drop of R$ 369.2 million).

    In other words, Porto Alegre's delivered education spending in 2023 was worth about 71% of its 2020 level.
- question: Quanto do empenhado em urbanismo São Paulo pagou em 2024?
  calls:
  - {query_spending: {towns: [São Paulo], years: [2024], functions: [urbanismo], measure: execution_rate}}
  - {query_spending: {towns: [São Paulo], years: [2024], functions: [urbanismo], measure: gap}}
  wrong_answers:
  - Em 2024, São Paulo/SP empenhou R$ 12,07 bilhões em Urbanismo e **deixou de pagar 84,53%** desse valor, o equivalente a R$ 1,87 bilhão.
- question: Em quais capitais o gasto com educação mais cresceu de 2021 a 2024?
  calls:
  - {query_spending: {capitals: true, years: [2021, 2024], functions: [educação], over_years: change, order_by: percent, limit: 4}}
  wrong_answers:
  - 'Aracaju lidera: **mais que triplicou** o gasto liquidado em Educação, de R$ 232,2 milhões em 2021 para R$ 543,5 milhões em 2024. Em seguida vêm João Pessoa (+100,80%), Recife (+96,96%) e Rio Branco (+89,81%).'
- question: Quem gastou mais em educação em 2024, Fortaleza ou Salvador?
  calls:
  - {get_budget: {municipio: Fortaleza, year: 2024, function: educação}}
  - {get_budget: {municipio: Salvador, year: 2024, function: educação}}
  - {calculate: {operation: difference, operands: ['2890081152.04', '2514744295.80']}}
  - {calculate: {operation: change, operands: ['2514744295.80', '2890081152.04']}}
  true_answers:
  - |-
    **Fortaleza.** Em 2024, a capital cearense liquidou R$ 2,89 bilhões em Educação, contra R$ 2,51 bilhões da capital baiana: R$ 375,3 milhões a mais, ou 14,9%.

    Quer ver a comparação por habitante?
- question: Monte uma tabela com os três estágios da educação de Fortaleza e Salvador em 2024.
  calls:
  - {get_budget: {municipio: Fortaleza, year: 2024, function: educação}}
  - {get_budget: {municipio: Salvador, year: 2024, function: educação}}
  true_answers:
  - |-
    ### Educação, 2024 (R$ milhões)

    | Estágio | Fortaleza/CE | Salvador/BA |
    |---|---:|---:|
    | Empenhado | 2.902,0 | 2.563,7 |
    | Liquidado | 2.890,1 | 2.514,7 |
    | Pago | 2.881,0 | 2.498,4 |

    Fortaleza fica à frente nos três estágios.
- question: O gasto de Porto Alegre com assistência social aumentou de 2023 para 2024?
  calls:
  - {get_budget: {municipio: Porto Alegre, year: 2024, function: assistência social}}
  - {get_budget: {municipio: Porto Alegre, year: 2023, function: assistência social}}
  - {calculate: {operation: change, operands: ['295150444.96', '368468295.04']}}
  - {calculate: {operation: difference, operands: ['368468295.04', '295150444.96']}}
  true_answers:
  - Sim. O valor liquidado em Assistência Social em Porto Alegre/RS subiu **24,84%**, de R$ 295,2 milhões em 2023 para R$ 368,5 milhões no ano seguinte. É um acréscimo de R$ 73,3 milhões, sem descontar a inflação.
- question: Quanto Belém gastou em saúde em 2018?
  calls:
  - {get_budget: {municipio: Belém, year: 2018, function: saúde}}
  true_answers:
  - Não há relatório de Belém/PA para 2018 na base, o que não significa gasto de R$ 0. Tenho os anos de 2020 a 2025. Quer consultar algum deles?
- question: Quanto do que o Rio empenhou em cultura em 2021 foi pago?
  calls:
  - {get_budget: {municipio: Rio de Janeiro, year: 2021, function: cultura}}
  - {calculate: {operation: share, operands: ['130899872.92', '172309456.82']}}
  - {calculate: {operation: difference, operands: ['172309456.82', '130899872.92']}}
  true_answers:
  - Dos R$ 172,3 milhões empenhados em Cultura em 2021, o Rio de Janeiro/RJ pagou R$ 130,9 milhões, ou **75,97%** — cerca de três quartos. Ficaram sem pagamento no ano R$ 41.409.583,90. O liquidado foi de R$ 154,5 milhões.
- question: Qual a taxa de execução de urbanismo em Maceió em 2023?
  calls:
  - {query_spending: {towns: [Maceió], years: [2023], functions: [urbanismo], measure: execution_rate}}
  true_answers:
  - 'Maceió/AL pagou **78,78%** do que empenhou em Urbanismo em 2023: R$ 385.893.300,02 de R$ 489.845.875,38. Ou seja, de cada R$ 100 empenhados, cerca de R$ 79 foram pagos no ano.'
- question: Série de educação de Rio Branco de 2022 a 2024, corrigida e por habitante.
  calls:
  - {get_series: {municipio: Rio Branco, start_year: 2022, end_year: 2024, function: educação, base_year: 2024}}
  true_answers:
  - |-
    **Rio Branco/AC — Educação (liquidado)**

    | | 2022 | 2023 | 2024 |
    |---|---|---|---|
    | Total nominal (R$ mi) | 221,0 | 308,9 | 338,1 |
    | Total em reais de 2024 (R$ mi) | 241,3 | 322,4 | 338,1 |
    | Por habitante, nominal (R$) | 606,01 | 846,76 | 871,79 |
    | Por habitante, real (R$) | 661,53 | 883,75 | 871,79 |

    O valor real por habitante caiu de R$ 883,75 para R$ 871,79 no último ano, mas a base populacional mudou: 2023 usa o Censo 2022 (364.756) e 2024, a estimativa (387.852).
- question: Quanto dá por mês o gasto de saúde do Recife em 2023?
  calls:
  - {get_budget: {municipio: Recife, year: 2023, function: saúde}}
  - {calculate: {operation: per_month, operands: ['1659837896.20']}}
  true_answers:
  - Dá uma média de **R$ 138.319.824,68 por mês**, dividindo por 12 os R$ 1.659.837.896,20 liquidados em Saúde por Recife/PE em 2023. Os dados são anuais, então não sei quanto foi gasto em cada mês.
- question: Liste as maiores funções de Vitória em 2024 e some saúde e educação.
  calls:
  - {query_spending: {towns: [Vitória], years: [2024], breakdown: functions, limit: 5}}
  - {calculate: {operation: sum, operands: ['752860573.31', '457454941.60']}}
  true_answers:
  - |-
    Educação e Saúde somaram **R$ 1,21 bilhão** em Vitória/ES em 2024 (R$ 752.860.573,31 + R$ 457.454.941,60 = R$ 1.210.315.514,91), em valores liquidados.

    As maiores funções, em milhões de reais:
    1. Educação: 752,9
    2. Urbanismo: 579,1
    3. Saúde: 457,5
    4. Previdência Social: 406,9
    5. Administração: 181,0
- question: Did Campo Grande meet the legal minimums for health and education in 2024?
  calls:
  - {query_spending: {towns: [Campo Grande], years: [2024], functions: [saúde, educação], measure: share_of_total}}
  true_answers:
  - I can't tell from this data. Health took 32.20% of Campo Grande/MS's delivered spending in 2024 and education 25.58%, but the 15% and 25% minimums are measured against tax revenue, which I don't have. The total of R$ 5.61 billion leaves out R$ 402.8 million of intra-budget spending.
- question: Palmas gasta mais em saúde que Boa Vista e Macapá? (2024)
  calls:
  - {query_spending: {towns: [Palmas, Boa Vista, Macapá], years: [2024], functions: [saúde], per_capita: true}}
  true_answers:
  - |-
    Depende da medida.

    **Por habitante, sim:** R$ 1.178,92, contra R$ 1.070,23 de Boa Vista e R$ 933,31 de Macapá.

    **No total, não:** liquidou R$ 381,5 milhões, menos que Boa Vista (R$ 503,2 milhões) e Macapá (R$ 454,7 milhões).

    A explicação é a população: Palmas/TO tem cerca de 324 mil habitantes; as outras duas, 470 mil e 487 mil.
- question: saude per capita salvador 2023
  calls:
  - {get_budget: {municipio: Salvador, year: 2023, function: saúde}}
  - {get_population: {municipio: Salvador, year: 2023}}
  - {calculate: {operation: per_capita, operands: ['2329346926.19', 2418005]}}
  wrong_answers:
  - Em 2023, Salvador/BA gastou R$ 963,33 por habitante em Saúde (liquidado). A população era de 2.418.005 habitantes em 2023, segundo a estimativa do IBGE para aquele ano.
- question: Saúde por habitante em Palmas, Boa Vista e Macapá em 2024?
  calls:
  - {query_spending: {towns: [Palmas, Boa Vista, Macapá], years: [2024], functions: [saúde], per_capita: true}}
  wrong_answers:
  - |-
    Em 2024, o gasto liquidado em Saúde por habitante foi:

    - Boa Vista/RR: R$ 503,2 milhões
    - Macapá/AP: R$ 454,7 milhões
    - Palmas/TO: R$ 381,5 milhões
- question: Quais capitais mais gastaram em 2025?
  calls:
  - {query_spending: {capitals: true, years: [2025], limit: 4}}
  wrong_answers:
  - O Rio de Janeiro liderou em 2025, com R$ 37,96 bilhões liquidados, à frente de Belo Horizonte (R$ 18,44 bilhões). Todas as 26 capitais entregaram o relatório, e a média das 26 foi de R$ 10,76 bilhões.
- question: Qual o peso de São Paulo no gasto das capitais do Sudeste em 2024?
  calls:
  - {query_spending: {capitals: true, region: [Sudeste], years: [2024], measure: share_of_towns}}
  wrong_answers:
  - São Paulo/SP liquidou R$ 105,99 bilhões em 2024, o que representa **64,20% do gasto de todas as 26 capitais do país**.
- question: Analise a trajetória da saúde em Belo Horizonte desde 2020.
  calls:
  - {query_spending: {towns: [Belo Horizonte], since: 2020, functions: [saúde], order: none}}
  - {calculate: {operation: change, operands: ['3690809546.67', '5632387856.14']}}
  - {calculate: {operation: change, operands: ['4657073648.73', '5632387856.14']}}
  wrong_answers:
  - O gasto liquidado de Belo Horizonte/MG com Saúde cresceu em média **52,61% ao ano** entre 2020 e 2024, de R$ 3,69 bilhões para R$ 5,63 bilhões.
- question: Qual o gasto médio anual de Vitória com segurança pública de 2022 a 2024?
  calls:
  - {query_spending: {towns: [Vitória/ES], years: [2022, 2023, 2024], functions: [segurança pública], over_years: mean}}
  - {query_spending: {towns: [Vitória/ES], years: [2022, 2023, 2024], functions: [segurança pública], order: none}}
  true_answers:
  - 'Vitória/ES gastou em média **R$ 60.684.160,54 por ano** em Segurança Pública entre 2022 e 2024 (liquidado, nominal). O gasto foi crescente: R$ 47,4 milhões, R$ 61,0 milhões e R$ 73,6 milhões, respectivamente.'
- question: Did Cuiabá's real education spending per resident fall in 2024?
  calls:
  - {query_spending: {towns: [Cuiabá], years: [2023, 2024], functions: [educação], over_years: change, real: true, per_capita: true}}
  true_answers:
  - |-
    Yes. In 2024 reais, Cuiabá's Education spending per resident fell **5.93%**, from R$ 1,178.20 in 2023 to R$ 1,108.36 in 2024, a drop of R$ 69.84 (liquidado).

    One caveat: 2023 uses the 2022 census (650,912 people), while 2024 uses that year's estimate (682,932), so part of the fall comes from the larger population.
- question: How much did Rio's health spending grow after inflation, 2021 to 2024?
  calls:
  - {query_spending: {towns: [Rio de Janeiro], years: [2021, 2024], functions: [saúde], over_years: change, real: true}}
  true_answers:
  - |-
    Rio's health spending grew **about 25% in real terms** from 2021 to 2024.

    - **2021:** R$5.97bn in 2024 prices (R$5.01bn at the time)
    - **2024:** R$7.48bn
    - **Real increase:** R$1.51bn

    Figures are *liquidado*, adjusted by the IPCA.
- question: Qual capital mais multiplicou o gasto com cultura entre 2021 e 2024?
  calls:
  - {query_spending: {capitals: true, years: [2021, 2024], functions: [cultura], over_years: change, order_by: percent, limit: 3}}
  true_answers:
  - Aracaju/SE. Seu gasto liquidado em Cultura foi multiplicado por **36,77** entre 2021 e 2024, de R$ 686.568,65 para R$ 25.242.962,30 (alta nominal de 3.576,68%). Em Maceió, a segunda colocada, o valor de 2024 é cerca de 24 vezes o de 2021. As bases eram muito baixas, o que infla os percentuais.
- question: Quanto cresceu o gasto de Teresina com educação entre 2020 e 2024?
  calls:
  - {query_spending: {towns: [Teresina], years: [2020, 2024], functions: [educação], over_years: change}}
  wrong_answers:
  - 'O gasto liquidado de Teresina/PI com Educação cresceu **78,79%** entre 2020 e 2024: passou de R$ 516.268.904,27 para R$ 923.027.903,43, um aumento de R$ 406.758.999,16. Os valores já estão corrigidos pela inflação.'
- question: Qual a média de gasto por habitante em saúde das capitais do Nordeste em 2024?
  calls:
  - {query_spending: {capitals: true, region: [Nordeste], years: [2024], functions: [saúde], per_capita: true, over_towns: mean}}
  - {query_spending: {capitals: true, region: [Nordeste], years: [2024], functions: [saúde], per_capita: true, over_towns: sum}}
  wrong_answers:
  - A média ponderada pela população das capitais nordestinas foi de **R$ 1.365,10** por habitante em Saúde em 2024; a média simples, de R$ 1.323,87.
- question: Quanto do que Porto Alegre empenhou em 2024 foi pago?
  calls:
  - {query_spending: {towns: [Porto Alegre], years: [2024], measure: execution_rate}}
  - {query_spending: {towns: [Porto Alegre], years: [2024], measure: gap}}
  wrong_answers:
  - Em 2024, Porto Alegre/RS deixou de pagar **90,71%** dos R$ 9,89 bilhões que empenhou.
- question: Em quais capitais o gasto com cultura mais cresceu de 2021 para 2024?
  calls:
  - {query_spending: {capitals: true, years: [2021, 2024], functions: [cultura], over_years: change, order_by: percent, limit: 3}}
  wrong_answers:
  - Aracaju lidera, com alta de 3.576,68%. Em seguida vem Maceió (+2.327,59%), que gastou R$ 68.514.813,95 com Cultura em 2024, e Macapá (+1.734,63%).
- question: Como se divide o gasto de saúde de Campo Grande em 2024?
  calls:
  - {query_spending: {towns: [Campo Grande/MS], years: [2024], functions: [saúde], breakdown: subfunctions, measure: share_of_function, limit: 4}}
  wrong_answers:
  - A Assistência Hospitalar e Ambulatorial consumiu **68,23% de todo o gasto da prefeitura** de Campo Grande em 2024 (R$ 1,23 bilhão). A Atenção Básica recebeu R$ 339,2 milhões.
- question: Quanto Rio Branco gastou em saneamento somando 2021, 2022 e 2023?
  calls:
  - {query_spending: {towns: [Rio Branco/AC], years: [2021, 2022, 2023], functions: [saneamento], over_years: sum}}
  wrong_answers:
  - Só em 2023, Rio Branco/AC liquidou **R$ 186,2 milhões** em Saneamento, depois de R$ 13,8 milhões em 2021 e R$ 87,6 milhões em 2022.
- question: What share of all capitals' transport spending came from São Paulo in 2024?
  calls:
  - {query_spending: {capitals: true, years: [2024], functions: [transporte], measure: share_of_towns, limit: 3}}
  wrong_answers:
  - São Paulo devoted **63.09% of its own total spending** to Transport in 2024, or R$ 10.56 billion (liquidado).
- question: Quanto Fortaleza gastou em saúde e educação juntas em 2024, e que parte do total é isso?
  calls:
  - {get_budget: {municipio: Fortaleza, year: 2024, function: saúde}}
  - {get_budget: {municipio: Fortaleza, year: 2024, function: educação}}
  - {calculate: {operation: sum, operands: ['3519620467.80', '2890081152.04']}}
  - {calculate: {operation: share, operands: ['6409701619.84', '13076345058.61']}}
  wrong_answers:
  - As duas áreas somaram R$ 6,41 bilhões em Fortaleza em 2024. A Saúde, sozinha, respondeu por **49,02%** do total liquidado de R$ 13,08 bilhões.
- question: Boa Vista gasta mais com saúde ou educação? (2024)
  calls:
  - {query_spending: {towns: [Boa Vista/RR], years: [2024], functions: [saúde, educação]}}
  - {calculate: {operation: change, operands: ['503187172.75', '658077936.34']}}
  true_answers:
  - Com **educação**. Em 2024, Boa Vista/RR liquidou R$ 658,1 milhões nessa área, 30,78% a mais que os R$ 503,2 milhões da saúde.
- question: Quanto BH fica acima da mediana das capitais em saúde por habitante em 2024?
  calls:
  - {query_spending: {capitals: true, years: [2024], functions: [saúde], per_capita: true, limit: 5}}
  - {calculate: {operation: difference, operands: ['2330.96', '1255.68']}}
  - {calculate: {operation: change, operands: ['1255.68', '2330.96']}}
  true_answers:
  - Belo Horizonte/MG liquidou R$ 2.330,96 por habitante em Saúde em 2024, **85,63% acima da mediana** das capitais, de R$ 1.255,68. São R$ 1.075,28 a mais por morador, o que a coloca em 1º lugar, à frente de Teresina (R$ 1.970,23). Brasília fica de fora por não ser município.
- question: Liste o gasto per capita em saúde de cada capital nordestina em 2024, com a média
  calls:
  - {query_spending: {capitals: true, region: [Nordeste], years: [2024], functions: [saúde], per_capita: true, over_towns: mean}}
  true_answers:
  - |-
    Saúde por habitante nas capitais nordestinas, 2024 (liquidado):

    - São Luís (MA): R$ 1.219,83
    - Teresina (PI): R$ 1.970,23
    - Fortaleza (CE): R$ 1.367,16
    - Natal (RN): R$ 1.745,79
    - João Pessoa (PB): R$ 1.337,06
    - Recife (PE): R$ 1.220,60
    - Maceió (AL): R$ 1.290,76
    - Aracaju (SE): R$ 1.019,46
    - Salvador (BA): R$ 1.115,06

    **Média simples: R$ 1.365,10.** Todas passam de R$ 1.000 por morador, e nenhuma chega a R$ 2.000.
- question: Me dá em CSV o gasto de João Pessoa com saúde de 2021 a 2024, com total
  calls:
  - {query_spending: {towns: [João Pessoa], years: [2021, 2022, 2023, 2024], functions: [saúde], over_years: sum}}
  true_answers:
  - |-
    ```csv
    ano,saude_liquidado
    2021,790236601.63
    2022,897324538.73
    2023,1045766081.36
    2024,1188215535.76
    total,3921542757.48
    ```

    João Pessoa/PB, em reais nominais.
- question: Quem gastou mais com cultura em 2024, Recife ou Salvador? Qual a diferença?
  calls:
  - {get_budget: {municipio: Recife, year: 2024, function: cultura}}
  - {get_budget: {municipio: Salvador, year: 2024, function: cultura}}
  - {calculate: {operation: difference, operands: ['208601638.34', '83705500.52']}}
  wrong_answers:
  - Em 2024, a capital baiana liquidou R$ 208,6 milhões em Cultura, e a pernambucana, R$ 83,7 milhões. A diferença é de R$ 124,9 milhões.
- question: Which capitals increased education spending the most between 2021 and 2024?
  calls:
  - {query_spending: {capitals: true, years: [2021, 2024], functions: [educação], over_years: change, order_by: percent, limit: 3}}
  wrong_answers:
  - Aracaju grew fastest (+134.06%), with education spending reaching R$ 311.3 million in 2024. João Pessoa (+100.80%) and Recife (+96.96%) follow.
- question: Como mudou a participação da saúde no gasto de Recife entre 2020 e 2024?
  calls:
  - {query_spending: {towns: [Recife], years: [2020, 2024], functions: [saúde], measure: share_of_total, order: none}}
  - {calculate: {operation: difference, operands: ['29.47', '21.66']}}
  wrong_answers:
  - O gasto de Recife com Saúde caiu 7,81% entre 2020 e 2024, e a participação da área passou de 29,47% para 21,66% do total.
- question: Which capitals had the fastest growth in transport spending from 2021 to 2024?
  calls:
  - {query_spending: {capitals: true, years: [2021, 2024], functions: [transporte], over_years: change, order_by: percent, limit: 3}}
  wrong_answers:
  - |-
    **Palmas** led nominal growth in Transport spending (liquidado):

    | Capital | 2021 | 2024 | Growth |
    |---|---|---|---|
    | Palmas/TO | R$ 11.4M | R$ 105.0M | +923% |
    | Rio de Janeiro/RJ | R$ 306.0M | R$ 2.17B | +608.6% |
    | Teresina/PI | R$ 12.3M | R$ 68.8M | +459.3% |

    Caveats:
    - Palmas jumps from R$ 7.4 million in 2022 to R$ 75.4 million in 2023, so its filing may have changed.
    - 5 of 26 capitals are left out: Fortaleza (zero base), Natal, Recife, Vitória and Curitiba (no such line). Brasília is not a municipality.
    - Spending filed under 15.453 (urban public transit) is not counted.
- question: Qual a mediana do gasto por habitante em cultura nas capitais em 2025?
  calls:
  - {query_spending: {capitals: true, years: [2025], functions: [cultura], per_capita: true, over_towns: median}}
  wrong_answers:
  - Considerando as 26 capitais, todas com dados entregues, a mediana do gasto liquidado em Cultura foi de **R$ 32,14 por habitante** em 2025.
- question: 'Saúde e educação em Porto Velho em 2025: quanto cada uma e quanto no total?'
  calls:
  - {query_spending: {towns: [Porto Velho], years: [2025], functions: [saúde, educação]}}
  - {query_spending: {towns: [Porto Velho], years: [2025], functions: [saúde, educação], over_functions: sum}}
  wrong_answers:
  - Em 2025, Porto Velho liquidou R$ 594,0 milhões em Educação e R$ 585,5 milhões em Saúde. A despesa total do município, incluindo todas as demais funções, foi de R$ 1,18 bilhão.
- question: como as capitais do Sul se comparam em saúde por habitante em 2024?
  calls:
  - {query_spending: {capitals: true, region: [Sul], years: [2024], functions: [saúde], per_capita: true}}
  true_answers:
  - Duas das três capitais ficaram acima da média simples, de R$ 1.473,00 por habitante.
  - Florianópolis gastou R$ 991,60 por habitante, abaixo da mediana de R$ 1.658,91.
  wrong_answers:
  - Quatro das cinco capitais ficaram acima da média simples, de R$ 1.473,00 por habitante.
  - Florianópolis gastou R$ 991,60 por habitante, bem acima da mediana de R$ 1.658,91.
- question: compare a cultura por habitante de Recife e Fortaleza em 2024
  calls:
  - {query_spending: {towns: [Recife, Fortaleza], years: [2024], functions: [cultura], per_capita: true}}
  true_answers:
  - "Recife gastou mais que o dobro de Fortaleza por habitante.\n\n- Recife: R$ 131,39\n- Fortaleza: R$ 55,72"
  wrong_answers:
  - "Recife gastou mais que o triplo de Fortaleza por habitante.\n\n- Recife: R$ 131,39\n- Fortaleza: R$ 55,72"
- question: quanto as capitais gastaram juntas em educação em 2025?
  calls:
  - {query_spending: {capitals: true, years: [2025], functions: [educação], over_towns: sum}}
  true_answers:
  - Das 26 capitais, 11 declararam, e somam R$ 24,97 bilhões em Educação.
  wrong_answers:
  - As 26 capitais somam R$ 24,97 bilhões em Educação.
- question: quanto Vitória gastou em saúde por habitante?
  calls:
  - {query_spending: {towns: [Vitória], years: [2022, 2024], functions: [saúde], per_capita: true}}
  true_answers:
  - Há dados de 2022 e 2024. No primeiro, liquidou R$ 306,9 milhões e tinha 322.869 habitantes.
  wrong_answers:
  - Há dados de 2022 e 2024. No primeiro, liquidou R$ 306,9 milhões e tinha 342.800 habitantes.
